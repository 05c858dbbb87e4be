module.exports = { uses: 0 };
