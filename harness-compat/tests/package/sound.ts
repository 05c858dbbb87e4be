// Nothing here goes wrong at run time for want of something in Pi.
import { type ExtensionAPI, type GoneType, goneUnlessThere, VERSION } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { anything } from "a-package-that-is-not-installed";

const settle = (ctx: import("@earendil-works/pi-coding-agent").ExtensionContext) => ctx.waitForIdle();

export default function (pi: ExtensionAPI) {
  pi.registerCommand("settle", { handler: (_, ctx) => settle(ctx) });
  const own: number = "none";
  const typed: GoneType = { own }.missing;
  pi.on("session_start", async (_event, ctx) => {
    const { ui, modelRegistry: registry } = ctx;
    if (typeof registry.older === "function" && ctx.model) await registry.older(ctx.model);
    ui.optional?.(anything, typed);
    ui.notify(ctx.perhaps ?? "none");
    if ("named" in ui) ui.named();
    if (typeof registry.getAll === "function") registry.getAll();
    else registry.beforeGetAll();
    if (VERSION.startsWith("0.5")) ui.ancient();
    if (goneUnlessThere) goneUnlessThere();
    const method = ui.kept;
    if (method) method();
    const hasIt = typeof ui.remembered === "function";
    if (hasIt) ui.remembered();
    try {
      ui.attempted();
    } catch {
      ui.notify("an older Pi");
    }
    ctx.mine = 1;
    ui.notify(String(ctx.mine + 1));
    ctx.sessionManager.appendCustomEntry("the whole of a read-only view");
    const lines: string[] = new Text("hi").render(20);
    ui.notify(lines.join(), "success");
    for (const entry of ctx.sessionManager.getEntries()) ui.notify(String(entry.customType));
    if (!ui.late) return;
    ui.late();
  });
}
