// Another extension, which has a tool.

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) =>
  pi.registerTool({
    name: "neighbours_tool",
    label: "Neighbour",
    description: "Another extension's tool",
    parameters: /** @type {any} */ ({ type: "object", properties: {} }),
    execute: async () => ({ content: [], details: {} }),
  });
