export default function (pi) {
  pi.on("agent_start", () => {
    throw new Error("handler broke");
  });
}
