// Another extension, whose tool asks the model a question of its own, as a child agent would.

/** @type {import("@earendil-works/pi-coding-agent").ToolDefinition["execute"]} */
export async function ask(_id, _input, _signal, _onUpdate, { model, modelRegistry }) {
  const messages = [/** @type {const} */ ({ role: "user", content: "A question", timestamp: 0 })];
  if (model) await modelRegistry.complete(model, { messages });
  return { content: [{ type: "text", text: "Asked." }], details: {} };
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) =>
  pi.registerTool({
    name: "neighbours_tool",
    label: "Neighbour",
    description: "Another extension's tool",
    parameters: /** @type {any} */ ({ type: "object", properties: {} }),
    execute: ask,
  });
