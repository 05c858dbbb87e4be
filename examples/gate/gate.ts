// Asks before a shell command runs with sudo.
export default function (pi) {
  pi.on("tool_call", async (event, ctx) => {
    if (event.toolName !== "bash" || !/\bsudo\b/.test(event.input.command)) return;
    const allowed = ctx.hasUI && (await ctx.ui.confirm("Run as root?", event.input.command));
    if (!allowed) return { block: true, reason: "Not allowed" };
  });
}
