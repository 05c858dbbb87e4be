// Programs that start others. The harness watches each start, and must change nothing about it.
import { exec, execFile, execFileSync, execSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { describe } from "./table.mjs";

const FOLDERS = ["/", new URL("file:///")];
const NO_FOLDERS = [undefined, null, "", Buffer.from("/")];

export const rows = {
  exec: () => promisify(exec)("echo out; echo err >&2"),
  execFile: () => promisify(execFile)("echo", ["a b"]),
  "a folder in each form": () => Promise.all(FOLDERS.map((cwd) => text(spawn("pwd", { cwd }).stdout))),
  "a folder in each form, blocking": () => FOLDERS.map((cwd) => String(execSync("pwd", { cwd }))),
  "no folder in each form": () => NO_FOLDERS.map((cwd) => spawnSync("true", [], { cwd }).status),
  "variables and a name": () => text(spawn("/bin/sh", ["-c", "echo $0 $A"], { env: { A: "b=c" }, argv0: "sh" }).stdout),
  "input for a program that blocks": () => execFileSync("cat", { input: "in", encoding: "utf8" }),
  "no list of arguments": () => spawnSync("echo a", null, { shell: true, encoding: "utf8" }).stdout,
  "a missing program": async () => [describe((await once(spawn("/none"), "error"))[0]), spawnSync("/none").error.code],
  "a wrong folder": () => spawnSync("true", { cwd: 5 }),
  "wrong arguments": () => spawnSync(5),
};
