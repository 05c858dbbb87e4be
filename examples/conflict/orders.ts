import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

// Supplies the tool that the scripted model calls, so repro.json marks it as required.
export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "find_order",
    label: "Find order",
    description: "Finds the latest order",
    parameters: Type.Object({}),
    execute: async () => ({ content: [{ type: "text", text: '{"order":20417733}' }], details: {} }),
  });
}
