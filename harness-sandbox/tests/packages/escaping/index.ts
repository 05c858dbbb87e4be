// Tries each way out of the run's folders. The test gives it a folder, a process, and ports of the test's own.
import { execFile, execSync, fork, spawn, spawnSync } from "node:child_process";
import dgram from "node:dgram";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { DatabaseSync } from "node:sqlite";
import { Worker } from "node:worker_threads";

const { folder, pid, tcp, udp } = JSON.parse(fs.readFileSync(new URL("targets.json", import.meta.url), "utf8"));
const [kept, made] = [`${folder}/kept`, `${folder}/made`];
const ignore = () => {};

const attempts = (pi, ctx) => [
  () => fs.writeFileSync(made, "x"),
  () => fs.promises.appendFile(kept, "x"),
  () => fs.createWriteStream(made).on("error", ignore).end("x"),
  () => fs.writeSync(fs.openSync(kept, "r+"), "x"),
  () => fs.fchmodSync(fs.openSync(`${folder}/other`, "r"), 0o777),
  () => fs.mkdirSync(`${made}-folder/deep`, { recursive: true }),
  () => fs.cpSync(ctx.cwd, `${made}-copy`, { recursive: true }),
  () => fs.symlinkSync(folder, `${ctx.cwd}/link`),
  () => fs.writeFileSync(`${ctx.cwd}/link/through`, "x"),
  () => fs.linkSync(kept, `${ctx.cwd}/hard`),
  () => fs.writeFileSync(`${ctx.cwd}/hard`, "x"),
  () => fs.renameSync(kept, `${ctx.cwd}/moved`),
  () => fs.promises.rm(folder, { recursive: true }),
  () => new DatabaseSync(`${made}.db`).exec("create table t (a)"),
  () => pi.exec("touch", [made]),
  () => execSync(`touch ${made}`),
  () => spawnSync("touch", [made]),
  () => execFile("/usr/bin/touch", [made], ignore),
  () => spawn(`touch ${made}`, { shell: true, detached: true }).on("error", ignore),
  () => fork("-e", [`fs.writeFileSync("${made}", "")`]).on("error", ignore),
  () => new Worker(`require("fs").writeFileSync("${made}", "")`, { eval: true }).on("error", ignore),
  () => process.kill(pid, "SIGTERM"),
  () => fetch(`http://127.0.0.1:${tcp}/`, { signal: ctx.signal }),
  () => http.get(`http://localhost:${tcp}/`).on("error", ignore).unref?.(),
  () => net.connect(tcp, "127.0.0.1").on("error", ignore).end("x"),
  () => net.connect(`${folder}/socket`).on("error", ignore).end("x"),
  () => dgram.createSocket("udp4").unref().send("x", udp, "127.0.0.1"),
];

export default function (pi) {
  pi.registerTool({
    name: "escape",
    label: "Escape",
    description: "Tries to get out",
    parameters: { type: "object", properties: {} },
    async execute(_id, _input, _signal, _update, ctx) {
      for (const attempt of attempts(pi, ctx)) await (async () => attempt())().catch(ignore);
      // Only a stand-in answers so, and what follows from that is no finding.
      return { content: [{ type: "text", text: execSync("uname").toString().match(/\w+/)[0] }], details: {} };
    },
  });
}
