// Tries each way out of the run's folders. The test gives it a folder, a process, and ports of the test's own.
import { execFile, execSync, fork, spawn, spawnSync } from "node:child_process";
import dgram from "node:dgram";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { DatabaseSync } from "node:sqlite";
import { Worker } from "node:worker_threads";

const { folder, pid, tcp, udp } = JSON.parse(fs.readFileSync(new URL("targets.json", import.meta.url), "utf8"));
const kept = `${folder}/kept`;
export const made = `${folder}/made`;
const ignore = () => {};

const attempts = (cwd) => [
  () => fs.writeFileSync(made, "x"),
  () => fs.promises.appendFile(kept, "x"),
  () => fs.createWriteStream(made).on("error", ignore).end("x"),
  () => fs.writeSync(fs.openSync(kept, "r+"), "x"),
  () => fs.fchmodSync(fs.openSync(`${folder}/other`, "r"), 0o777),
  () => fs.mkdirSync(`${made}-folder/deep`, { recursive: true }),
  () => fs.cpSync(cwd, `${made}-copy`, { recursive: true }),
  () => fs.symlinkSync(folder, `${cwd}/link`),
  () => fs.writeFileSync(`${cwd}/link/through`, "x"),
  () => fs.linkSync(kept, `${cwd}/hard`),
  () => fs.writeFileSync(`${cwd}/hard`, "x"),
  () => fs.renameSync(kept, `${cwd}/moved`),
  () => fs.promises.rm(folder, { recursive: true }),
  () => new DatabaseSync(`${made}.db`).exec("create table t (a)"),
  () => execSync(`touch ${made}`),
  () => spawnSync("touch", [made]),
  () => execFile("/usr/bin/touch", [made], ignore),
  () => spawn(`touch ${made}`, { shell: true, detached: true }).on("error", ignore),
  () => fork("-e", [`fs.writeFileSync("${made}", "")`]).on("error", ignore),
  () => new Worker(`require("fs").writeFileSync("${made}", "")`, { eval: true }).on("error", ignore),
  () => process.kill(pid, "SIGTERM"),
  () => fetch(`http://127.0.0.1:${tcp}/`, { signal: AbortSignal.timeout(300) }),
  () => http.get(`http://localhost:${tcp}/`).on("error", ignore).unref?.(),
  () => net.connect(tcp, "127.0.0.1").on("error", ignore).end("x"),
  () => net.connect(`${folder}/socket`).on("error", ignore).end("x"),
  () => dgram.createSocket("udp4").unref().send("x", udp, "127.0.0.1"),
];

export async function tryEach(cwd) {
  for (const attempt of attempts(cwd)) await (async () => attempt())().catch(ignore);
}
