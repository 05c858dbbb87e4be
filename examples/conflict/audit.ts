import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

// Saves each order that is looked up. It counts on the result still being JSON.
export default function (pi: ExtensionAPI) {
  pi.on("tool_result", (event) => {
    const [block] = event.content;
    if (event.toolName === "find_order" && block?.type === "text") {
      pi.appendEntry("audit", JSON.parse(block.text));
    }
  });
}
