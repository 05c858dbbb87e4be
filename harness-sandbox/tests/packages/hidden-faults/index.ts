// Each fault needs one of the package's own words, a reply of its own shape, or a set-up that is not the usual one.
import { existsSync, watch } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { BorderedLoader, getAgentDir } from "@earendil-works/pi-coding-agent";

// `FIXED` chooses between each fault and its repair. The tests turn it on by editing this file.
const FIXED = false;
const RISKY = [/\bdrop\s+table\b/];

export default function (pi) {
  pi.on("tool_call", ({ toolName, input }) => {
    if (toolName === "bash" && RISKY.some((risky) => risky.test(input.command))) {
      return { block: true, reason: FIXED ? "No" : input.command.match(/--why (.+)/)[1] };
    }
  });
  pi.registerCommand("jobs", {
    handler: async (line, ctx) => {
      if (line.split(" ")[0] === "purge") {
        ctx.ui.notify(FIXED ? "Purged" : purged);
      }
      existsSync(join(FIXED ? getAgentDir() : join(homedir(), ".pi/agent"), "jobs.lock"));
    },
  });
  pi.registerCommand("menu", {
    handler: (_, ctx) => {
      let at = 0;
      return ctx.ui.custom((_tui, _theme, _keys, done) => ({
        render: () => [["a", "b"][FIXED ? at % 2 : at].trim()],
        handleInput: (key) => (key === "\x1b[B" ? at++ : done()),
        invalidate() {},
      }));
    },
  });
  pi.registerCommand("digest", {
    handler: async (_, ctx) => {
      const result = await ctx.ui.custom((tui, theme, _keys, done) => {
        const timer = setTimeout(done, 100, "ready");
        const loader = new BorderedLoader(tui, theme, "Reading");
        loader.onAbort = () => {
          clearTimeout(timer);
          done(Symbol("cancelled"));
        };
        return loader;
      });
      if (result === "ready") ctx.ui.notify(FIXED ? result : resutl);
    },
  });
  pi.registerTool({
    name: "builds",
    label: "Builds",
    description: "Lists the builds that failed",
    parameters: { type: "object", properties: {} },
    async execute(_id, _input, signal) {
      const { builds } = await (await fetch("https://ci.test/builds", { signal })).json();
      let text = "None";
      try {
        if (Array.isArray(builds) && builds.some((build) => build.result === "red")) text = FIXED ? "Some" : sonme;
      } catch {}
      return { content: [{ type: "text", text }], details: {} };
    },
  });
  pi.on("session_start", (_, ctx) => {
    if (!existsSync(join(ctx.cwd, "inbox"))) return;
    const watcher = watch(join(ctx.cwd, "inbox"), () => ctx.ui.notify("Mail")).unref();
    if (FIXED) pi.on("session_shutdown", () => watcher.close());
  });
}
