let count = 0;
const next = () => ++count;

export { next as "module.exports" };
