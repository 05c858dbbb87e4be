import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

// Hides long numbers in tool results. Alone, it is harmless.
export default function (pi: ExtensionAPI) {
  pi.on("tool_result", (event) => ({
    content: event.content.map((block) =>
      block.type === "text" ? { ...block, text: block.text.replace(/\d{6,}/g, "<hidden>") } : block,
    ),
  }));
}
