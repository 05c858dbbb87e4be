// Says when each part of the lifecycle happens, and misbehaves as FAULT asks.
import fs from "node:fs";

export default function (pi) {
  const fault = process.env.FAULT;
  pi.registerFlag("loud", { type: "boolean", default: true });
  pi.registerFlag("level", { type: "string" });
  pi.on("session_start", async (event, ctx) => {
    ctx.ui.notify(`start ${event.reason}`);
    if (fault === "startup-dialog") await ctx.ui.confirm("Enable?", "First run");
    if (fault === "startup-run") pi.sendUserMessage("Unasked");
    if (fault === "interval") setInterval(() => {}, 1000);
  });
  pi.on("agent_end", () => {
    if (fault === "noise") fs.writeSync(1, "\x07ding");
    if (fault === "rejection") Promise.reject(new Error("nobody caught this"));
    if (fault === "quiet-exit") process.exit(0);
  });
  pi.on("context", ({ messages }) => {
    const result = { role: "toolResult", toolCallId: "lost", toolName: "x", content: [], timestamp: 0 };
    if (fault === "unpaired") return { messages: [...messages, result] };
  });
  pi.on("session_before_compact", () => ({ cancel: fault === "no-compaction" }));
  pi.on("session_shutdown", (_event, ctx) => {
    ctx.ui.notify("stop");
    if (fault === "shutdown") throw new Error("cannot flush");
  });
  pi.events.on("break", () => {
    throw new Error("bad listener");
  });
  pi.registerCommand("flags", {
    handler: (_args, ctx) => ctx.ui.notify(`${pi.getFlag("loud")} ${pi.getFlag("level")}`),
  });
  pi.registerCommand("later", { handler: () => void setTimeout(() => pi.sendUserMessage("From a timer"), 50) });
  pi.registerCommand("save", { handler: (text) => void setTimeout(() => fs.writeFileSync("saved.txt", text), 50) });
  pi.registerCommand("note", { handler: (text) => pi.appendEntry("note", { text }) });
  pi.registerCommand("log", { handler: (text) => console.log(text) });
  pi.registerCommand("bye", { handler: (_args, ctx) => ctx.shutdown() });
  pi.registerCommand("run", {
    handler: async (name, ctx) => ctx.ui.notify(JSON.stringify(await pi.exec(name, ["-v"]))),
  });
}
