// Catches writes that go straight to descriptor 1, past the redirection that Pi gives `process.stdout`.
// They are reported and sent elsewhere, which keeps the RPC stream whole.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { context, packageFrames, report } from "./sightings.mjs";

/** @type {unknown[]} */
const STDOUT = [1, "/dev/stdout", "/dev/fd/1"];

export function catchNoise() {
  catchWrites();
  catchChildren();
  syncBuiltinESMExports();
}

/** @param {string} text */
function isRecords(text) {
  try {
    const lines = text.split("\n");
    return lines.pop() === "" && lines.every((line) => typeof JSON.parse(line).type === "string");
  } catch {
    return false;
  }
}

/**
 * Has `change` see, and perhaps alter, the arguments of each call of a method.
 * @param {object} target
 * @param {string} name
 * @param {(args: any[]) => void} change
 */
function before(target, name, change) {
  Reflect.set(
    target,
    name,
    new Proxy(Reflect.get(target, name), {
      apply(method, self, args) {
        change(args);
        return Reflect.apply(method, self, args);
      },
    }),
  );
}

function catchWrites() {
  const nowhere = fs.openSync("/dev/null", "w");
  for (const name of ["write", "writeSync", "writeFile", "writeFileSync", "appendFile", "appendFileSync"]) {
    before(fs, name, (args) => {
      const [target, data] = args;
      if (!STDOUT.includes(target)) return;
      const text = ArrayBuffer.isView(data) ? new TextDecoder().decode(/** @type {Uint8Array} */ (data)) : String(data);
      if (isRecords(text)) return;
      report({ kind: "noise", text: text.slice(0, 200), frames: packageFrames() });
      args[0] = nowhere;
    });
  }
}

/** Gives a file to each child process that would inherit stdout, and reads them all when Pi exits. */
function catchChildren() {
  /** By the call that started the child. @type {Map<string, { path: string, fd: number, frames: string[] }>} */
  const files = new Map();
  const file = () => {
    const frames = packageFrames();
    const path = `${context.settings.folder}/stdout-${files.size}`;
    const entry = files.get(frames.join()) ?? { path, fd: fs.openSync(path, "a"), frames };
    files.set(frames.join(), entry);
    return entry.fd;
  };
  /** @param {any[]} args */
  const divert = (args) => {
    const at = args.findIndex((arg) => arg?.stdio);
    const given = args[at]?.stdio;
    const stdio = given === "inherit" ? [0, 1, 2] : given;
    if (!Array.isArray(stdio)) return;
    /** @type {(stream: any, index: number) => boolean} */
    const isStdout = (stream, index) =>
      stream === 1 || stream === process.stdout || (stream === "inherit" && index === 1);
    args[at] = { ...args[at], stdio: stdio.map((stream, index) => (isStdout(stream, index) ? file() : stream)) };
  };
  before(childProcess.ChildProcess.prototype, "spawn", divert);
  for (const name of ["spawnSync", "execSync", "execFileSync"]) before(childProcess, name, divert);
  process.on("exit", () => {
    for (const { path, frames } of files.values()) {
      const text = fs.readFileSync(path, "utf8");
      if (!isRecords(text)) report({ kind: "noise", text: text.slice(0, 200), frames });
    }
  });
}
