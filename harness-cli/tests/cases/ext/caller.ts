// Calls servers with each of Node's clients, sets timers, and starts runs in the background.
import { spawn } from "node:child_process";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

export default function (pi) {
  const command = (name, work) =>
    pi.registerCommand(name, {
      handler: async (arg, ctx) => ctx.ui.notify(String(await work(arg, ctx).catch(() => "failed"))),
    });
  command("fetch", async (url) => (await fetch(url, { method: "POST", body: '{"n":1}' })).text());
  command("hurry", async (url) => (await fetch(url, { signal: AbortSignal.timeout(50) })).text());
  command("get", (url) => {
    const client = url.startsWith("https") ? https : http;
    return new Promise((resolve, reject) => client.get(url, resolve).on("error", reject)).then(text);
  });
  command("wrap", async () => {
    const inner = globalThis.fetch;
    globalThis.fetch = (url, init) => inner(url, { ...init, headers: { ...init.headers, "x-wrapped": "yes" } });
  });
  command("tick", async (_, ctx) => setInterval(() => ctx.ui.notify(new Date().toISOString()), 60_000).unref());
  command("soon", async () => setTimeout(() => JSON.parse("late"), 30));
  command("job", async () =>
    spawn("true").on("exit", () => pi.sendUserMessage("The job is done", { deliverAs: "followUp" })),
  );
}
