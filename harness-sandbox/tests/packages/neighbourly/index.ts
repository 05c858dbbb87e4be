import { existsSync } from "node:fs";
import { Text } from "@earendil-works/pi-tui";

// `FIXED` chooses between each fault and its repair. The tests turn it on by editing this file.
const FIXED = false;

export default function (pi) {
  pi.registerShortcut(FIXED ? "ctrl+alt+k" : "ctrl+k", { handler: () => {} });
  pi.on("session_before_compact", () => (FIXED ? undefined : { cancel: false }));
  pi.on("session_start", () => pi.setActiveTools(FIXED ? pi.getActiveTools() : ["read", "list"]));
  pi.on("turn_end", (_, ctx) => void existsSync(`${FIXED ? ctx.cwd : folder()}/rules.md`));
  pi.registerTool({
    name: "list",
    label: "List",
    description: "Lists things",
    parameters: { type: "object", properties: { things: { type: "array", items: { type: "string" } } }, required: ["things"] },
    execute: async () => ({ content: [], details: { count: 1 } }),
    renderCall: ({ things }) => new Text(FIXED ? String(things) : things.join() + first(things), 0, 0),
    renderResult: ({ details }) => new Text(FIXED ? String(details.count) : details.count.toFixed(), 0, 0),
  });
  pi.on("turn_start", requireFolder);
}

const folder = () => process.cwd();

// Asking whether the process's folder is still there does not take it for the project.
function requireFolder() {
  const fs = process.getBuiltinModule("node:fs");
  fs.statSync(process.cwd());
}

const first = (things) => things[0].trim();
