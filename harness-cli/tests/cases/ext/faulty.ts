// Tools and hooks that go wrong, each in its own way.
const parameters = { type: "object", properties: {} };

export default function (pi) {
  const tool = (name, execute) => pi.registerTool({ name, label: name, description: name, parameters, execute });
  tool("throws", async () => {
    throw new Error("the port is blocked");
  });
  tool("guarded", async () => ({ content: [{ type: "text", text: "ran" }], details: {} }));
  tool("spins", async () => {
    for (;;);
  });
  tool("exits", async () => process.exit(7));
  pi.on("tool_call", (event) => {
    if (event.toolName === "guarded") throw new Error("bad hook");
  });
}
