// Follows Pi's compiler, jiti, by its use of its cache in `$TMPDIR/jiti`.

import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { aroundFiles } from "./files.mjs";
import { aroundCompiled } from "./modules.mjs";
import { IS_WINDOWS, slashed } from "./paths.mjs";

/** @param {unknown} path */
const isInCache = (path) => typeof path === "string" && slashed(path).includes("/tmp/jiti/") && /\.[cm]js$/.test(path);

// Kept from the start, so that this read is not taken for that of a source.
const readNote = readFileSync;

/**
 * Where a link takes a right that users lack, the run's cache holds a note that names the shared one.
 * @param {string} path
 */
function inSharedCache(path) {
  try {
    return IS_WINDOWS ? `${readNote(`${dirname(path)}/shared`, "utf8")}/${basename(path)}` : path;
  } catch {
    // It is not a run's cache.
    return path;
  }
}

/**
 * Reports when a file is being compiled, and keeps the run's own files out of the cache that all runs share.
 * @param {import("../channel.mjs").Channel} channel
 */
export function watchCompiler(channel) {
  /** jiti reads a source just before it looks for the compiled form. */
  let source = "";
  /** A compiled file may exist and be out of date. Once one has been, so may the next. */
  let hasCompiled = false;
  let isCompiling = false;
  /** The last compiled file that was looked for, and where it belongs. Compiling reads other files, so that is settled first. */
  let [sought, placed] = ["", ""];

  /** @param {string} path */
  const place = (path) => (path === sought ? placed : path);
  /** @type {(name: string, subscriber: Parameters<typeof aroundFiles>[0]) => void} */
  const on = (name, subscriber) => void aroundFiles(subscriber, [name]);
  on("readFileSync", ({ args }, read) => {
    if (isInCache(args[0])) args[0] = place(args[0]);
    else if (typeof args[0] === "string") source = slashed(args[0]);
    return read();
  });
  on("existsSync", ({ args }, exists) => {
    const [path] = args;
    if (!isInCache(path)) return exists();
    const temporary = slashed(dirname(dirname(path)));
    const isInThisRun = source.startsWith(`${dirname(temporary)}/`);
    [sought, placed] = [path, isInThisRun ? `${temporary}/jiti-${basename(path)}` : inSharedCache(path)];
    args[0] = placed;
    const isThere = exists();
    isCompiling = !isThere || hasCompiled;
    if (isCompiling) channel.send("compiling", { file: source });
    return isThere;
  });
  on("writeFileSync", ({ args }, write) => {
    if (isInCache(args[0])) [args[0], hasCompiled] = [place(args[0]), true];
    return write();
  });
  aroundCompiled((_script, run) => {
    if (isCompiling) channel.send("compiling", { file: null });
    isCompiling = false;
    return run();
  });
}
