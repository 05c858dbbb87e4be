// Mistakes that Pi turns into ordinary tool errors, and things that reach the record by a side door.
const parameters = { type: "object", properties: {} };

export default function (pi) {
  const tool = (name, execute) => ({ name, label: name, description: name, parameters, execute });
  const real = tool("real", async () => ({ content: [{ type: "text", text: "really ran" }], details: {} }));
  pi.registerTool(real);
  pi.registerTool(tool("forgets", async () => {}));
  pi.registerTool(tool("malformed", async () => ({ content: "not a list" })));
  pi.registerTool(
    tool("gives-up", async (_id, _input, _signal, _update, ctx) => {
      ctx.abort();
      throw new Error("a real bug");
    }),
  );
  pi.registerCommand("alias", { handler: () => pi.registerTool({ ...real, name: "alias" }) });
  pi.registerCommand("soon", { handler: () => void setTimeout(() => pi.sendUserMessage("Soon"), 0) });
  pi.registerCommand("fresh", {
    handler: (_args, ctx) => ctx.newSession({ setup: async (session) => session.appendCustomEntry("fresh", 1) }),
  });
}
