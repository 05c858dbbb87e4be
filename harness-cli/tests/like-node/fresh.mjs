// Programs that change their process, and say what they found. A session must find what a new process would.
import https from "node:https";

const builtin = (name) => process.getBuiltinModule(name);

/** Gives what was there before. */
function swap(owner, key, value) {
  const before = owner[key];
  owner[key] = value;
  return before === value;
}

export const rows = {
  "a circle of imports": async () => (await import("./modules/a.mjs")).next(),
  "a circle, entered again": async () => (await import("./modules/b.mjs")).bump(),
  "a patch through getBuiltinModule": () => swap(builtin("node:zlib"), "gzipSync", "patched"),
  "a patch of a class through getBuiltinModule": () =>
    swap(builtin("readline").Interface.prototype, "close", "patched"),
  "stdin as a terminal": () => [swap(process.stdin, "isTTY", true), swap(process.stdin, "setRawMode", "patched")],
  "the options of the global agent": () => swap(https.globalAgent.options, "rejectUnauthorized", false),
};
