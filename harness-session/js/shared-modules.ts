// Loaded once as an extension, since only what Pi compiles can import the modules that it shares with extensions.

import * as agent from "@earendil-works/pi-agent-core";
import * as ai from "@earendil-works/pi-ai/compat";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";

export default function (pi: ExtensionAPI): void {
  pi.events.emit("shared", {
    namespaces: [{ ...agent }, { ...ai }, { ...tui }],
    data: ai.getProviders().flatMap((provider) => ai.getModels(provider)),
    resetProviders: ai.resetApiProviders,
  });
}
