// Plays another extension, and sees what the package does to its tool and to Pi's.
import { context, packageFrames, report } from "./sightings.mjs";

export function watchActiveTools() {
  context.around(context.pi.AgentSession.prototype, "setActiveToolsByName", (session, set, [kept]) => {
    const names = Array.isArray(kept) ? session.getActiveToolNames().filter((name) => !kept.includes(name)) : [];
    const frames = names.length > 0 ? packageFrames() : [];
    if (frames.length > 0) report({ kind: "toolsOff", names, frames });
    return set();
  });
}

/**
 * Registers a tool as another extension would.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
 * @param {import("@earendil-works/pi-coding-agent").ToolDefinition["execute"]} execute
 */
export function addBystander(api, execute = async () => ({ content: [], details: {} })) {
  const name = context.settings.bystander;
  const parameters = /** @type {any} */ ({ type: "object", properties: {} });
  api.registerTool({ name, label: name, description: "Another extension's tool", parameters, execute });
}
