import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { withFileMutationQueue } from "@earendil-works/pi-coding-agent";

// `FIXED` chooses between each fault and its repair. The tests turn it on by editing this file.
const FIXED = false;
const text = { type: "string" };

export default function (pi) {
  const tool = (name, required, optional, work) =>
    pi.registerTool({
      name,
      label: name,
      description: name,
      parameters: { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) },
      execute: async (_id, input, signal, _update, ctx) => ({ content: [{ type: "text", text: await work(input, ctx, signal) }], details: {} }),
    });
  tool("shout", {}, { words: text, twice: { type: "boolean" } }, ({ words }) => (FIXED ? String(words) : words.toUpperCase()));
  tool("show", { path: text }, {}, ({ path }, ctx) => readFileSync(resolve(ctx.cwd, path), "utf8").slice(0, FIXED ? 9000 : undefined));
  tool("poll", {}, {}, async (_input, _ctx, signal) => (await fetch("https://a.test/", FIXED ? { signal } : {})).statusText);
  tool("note", { line: text }, {}, async ({ line }, ctx) => {
    const file = join(ctx.cwd, "kept.md");
    const add = async () => writeFile(file, `${await readFile(file, "utf8").catch(() => "")}${line}\n`);
    await (FIXED ? withFileMutationQueue(file, add) : add());
    return "Noted";
  });
  pi.registerCommand("pick", {
    handler: async (_, ctx) => {
      const choice = await ctx.ui.select("Which?", ["a"]);
      if (choice || !FIXED) ctx.ui.notify(choice.trim());
    },
  });
  pi.registerCommand("mute", {
    handler: async (_, ctx) => {
      const file = join(ctx.cwd, "sound.json");
      let settings = {};
      try {
        settings = JSON.parse(readFileSync(file, "utf8"));
      } catch (error) {
        if (FIXED && error.code !== "ENOENT") return;
      }
      writeFileSync(file, JSON.stringify({ ...settings, mute: true }));
    },
  });
  const launch = (program, ...args) => spawn(program, args, { detached: true, stdio: "ignore" }).on("error", () => {});
  pi.registerCommand("preview", {
    handler: () => {
      const server = launch("vite", "serve");
      server.unref();
      if (FIXED) pi.on("session_shutdown", () => server.kill());
      launch("firefox", "index.html").unref();
    },
  });
  pi.registerCommand("all", { handler: () => pi.setActiveTools(FIXED ? pi.getActiveTools() : ["read", "bash", "edit", "write", "shout", "show", "poll", "note"]) });
  const count = (_, ctx) => ctx.ui.setStatus("n", `${ctx.sessionManager.getBranch().filter(({ message }) => message?.role === "user").length}`);
  for (const event of ["session_start", "turn_end", ...(FIXED ? ["session_tree"] : [])]) pi.on(event, count);
  pi.on("agent_end", () => void (process.env.NOTES_DEBUG && !FIXED && globalThis.logger.debug("ended")));
}
