import { getAgentDir } from "@earendil-works/pi-coding-agent";

export default function (pi) {
  pi.events.emit("loaded", { early: true });
  pi.events.on("ping", (data) => pi.events.emit("pong", data));
  const panel = (_tui, theme, _keys, done) => ({
    render: () => [theme.bold("Press y")],
    invalidate() {},
    handleInput: (key) => key === "y" && done("yes"),
  });
  pi.registerCommand("panel", {
    handler: async (_line, ctx) => ctx.ui.notify(JSON.stringify(await ctx.ui.custom(panel)) ?? "nothing"),
  });
  pi.registerCommand("share", {
    handler: async (_line, ctx) => pi.events.emit("shared", { ctx: { ui: ctx.ui.notify } }),
  });
  pi.registerCommand("where", { handler: async (_line, ctx) => ctx.ui.notify(getAgentDir()) });
}
