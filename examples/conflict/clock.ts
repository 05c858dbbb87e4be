import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

// Has nothing to do with the failure.
export default function (pi: ExtensionAPI) {
  pi.on("session_start", (_event, ctx) => ctx.ui.setStatus("clock", new Date().toISOString()));
}
