// Loaded once as an extension, since only extensions can import the modules that Pi lends them.
import * as agent from "@earendil-works/pi-agent-core";
import * as ai from "@earendil-works/pi-ai/compat";
import * as tui from "@earendil-works/pi-tui";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  pi.events.emit("lent", { namespaces: [{ ...agent }, { ...ai }, { ...tui }], resetProviders: ai.resetApiProviders });
}
