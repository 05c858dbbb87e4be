// Catches writes that go straight to descriptor 1, past the redirection that Pi gives `process.stdout`.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { packageFrames, report } from "./report.mjs";

/** @type {unknown[]} */
const STDOUT = [1, "/dev/stdout", "/dev/fd/1"];

/** @param {string} text */
function isRecords(text) {
  try {
    const lines = text.split("\n");
    return lines.pop() === "" && lines.every((line) => typeof JSON.parse(line).type === "string");
  } catch {
    return false;
  }
}

/** Reports such writes and sends them nowhere, which keeps the stream whole. */
export function catchNoise() {
  const nowhere = fs.openSync("/dev/null", "w");
  for (const name of ["write", "writeSync", "writeFile", "writeFileSync", "appendFile", "appendFileSync"]) {
    Reflect.set(fs, name, new Proxy(Reflect.get(fs, name), {
      apply(write, self, args) {
        const [target, data, ...rest] = args;
        const frames = STDOUT.includes(target) ? packageFrames() : [];
        if (frames.length === 0) return Reflect.apply(write, self, args);
        const text = ArrayBuffer.isView(data) ? new TextDecoder().decode(/** @type {Uint8Array} */ (data)) : String(data);
        if (isRecords(text)) return Reflect.apply(write, self, args);
        report("noise", { text: text.slice(0, 200), frames });
        return Reflect.apply(write, self, [nowhere, data, ...rest]);
      },
    }));
  }
  syncBuiltinESMExports();
}
