// Aborts each tool once it has had time to start its work, as the user's Escape would.

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) => pi.on("tool_execution_start", (_event, { abort }) => void setTimeout(abort, 300));
