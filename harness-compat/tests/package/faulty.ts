// @ts-nocheck
// Each line with a comment names something that no Pi has.
import * as ai from "@earendil-works/pi-ai";
import { createAgentSession, type ExtensionAPI, GoneClass, goneExport, keyHint } from "@mariozechner/pi-coding-agent";
import { helper } from "./helper.js";

export default function (pi: ExtensionAPI) {
  pi.on("session_strat", () => {}); // session_strat
  pi.on("turn_end", async (event, ctx) => {
    goneExport(); // goneExport
    class Mine extends GoneClass {} // GoneClass
    ai.goneFunction(Mine); // goneFunction
    const { goneLater } = await import("@earendil-works/pi-tui");
    goneLater(); // goneLater
    await ctx.modelRegistry.getApiKey(ctx.model); // getApiKey
    ctx.ui.notify(keyHint("expandTools", "to expand")); // expandTools
    ctx.ui.notify(event.goneField); // goneField
    await ctx.newSession(); // newSession
    if (ctx.hasUI) ctx.ui?.goneBehindAnotherTest(); // goneBehindAnotherTest
    await createAgentSession({
      goneOption: 1, // goneOption
      cwd: ctx.cwd,
      goneToo: 2, // goneToo
    });
    try {
      ctx.ui.notify("first");
      ctx.ui.goneInALongAttempt(); // goneInALongAttempt
    } catch {}
    const { goneAndKept } = ctx.ui;
    goneAndKept(); // goneAndKept
    const kept = ctx.ui.goneAndCalled; // goneAndCalled
    kept();
    helper(ctx);
  });
  pi.on("agent_end", (_, ctx: import("@mariozechner/pi-coding-agent").ExtensionContext) => ctx.reload()); // reload
  pi.registerCommand("go", {
    goneKey: true, // goneKey
    handler: async (_, ctx) => ctx.ui.goneInAnOption(), // goneInAnOption
  });
}
