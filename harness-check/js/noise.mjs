// Catches writes that go straight to descriptor 1, past the redirection that Pi gives `process.stdout`.
// They are reported and sent elsewhere, which keeps the RPC stream whole.
import fs from "node:fs";
import { context, packageFrames, report } from "./sightings.mjs";

/** @type {unknown[]} */
const STDOUT = [1, "/dev/stdout", "/dev/fd/1"];
const WRITES = ["write", "writeFile", "appendFile"].flatMap((name) => [name, `${name}Sync`]);

/** @param {string} text */
function isRecords(text) {
  try {
    const lines = text.split("\n");
    return lines.pop() === "" && lines.every((line) => typeof JSON.parse(line).type === "string");
  } catch {
    return false;
  }
}

export class Noise {
  /** By the call that wrote, or that started the child. @type {Map<string, { path: string, fd: number, frames: string[] }>} */
  #files = new Map();

  constructor() {
    context.aroundFiles(({ args }, write) => {
      const [target, data] = args;
      if (!STDOUT.includes(target)) return write();
      const text = ArrayBuffer.isView(data) ? new TextDecoder().decode(/** @type {Uint8Array} */ (data)) : String(data);
      if (isRecords(text)) return write();
      report({ kind: "noise", text: text.slice(0, 200), frames: packageFrames() });
      args[0] = this.#file();
      return write();
    }, WRITES);
    /** @type {(stream: any, index: number) => boolean} */
    const isStdout = (stream, index) =>
      stream === 1 || stream === process.stdout || (stream === "inherit" && index === 1);
    context.aroundPrograms((start, proceed) => {
      const stdio = start.stdio === "inherit" ? [0, 1, 2] : start.stdio;
      if (Array.isArray(stdio) && stdio.some(isStdout))
        start.stdio = stdio.map((stream, index) => (isStdout(stream, index) ? this.#file() : stream));
      return proceed();
    });
  }

  #file() {
    const frames = packageFrames();
    const path = `${context.settings.folder}/stdout-${this.#files.size}`;
    const entry = this.#files.get(frames.join()) ?? { path, fd: fs.openSync(path, "a"), frames };
    this.#files.set(frames.join(), entry);
    return entry.fd;
  }

  /** Reports what children have written. */
  finish() {
    for (const { path, fd, frames } of this.#files.values()) {
      const text = fs.readFileSync(path, "utf8");
      if (!isRecords(text)) report({ kind: "noise", text: text.slice(0, 200), frames });
      fs.closeSync(fd);
    }
    this.#files.clear();
  }
}
