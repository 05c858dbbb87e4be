// Follows Pi's compiler, jiti, by its use of its cache in `$TMPDIR/jiti`.

import fs from "node:fs";
import { basename, dirname } from "node:path";
import vm from "node:vm";
import { around } from "./wrap.mjs";

/** @param {unknown} path */
const isInCache = (path) => typeof path === "string" && path.includes("/tmp/jiti/") && /\.[cm]js$/.test(path);

/**
 * Reports when a file is being compiled, and keeps the run's own files out of the cache that all runs share.
 * @param {import("./channel.mjs").Channel} channel
 */
export function watchCompiler(channel) {
  const { existsSync } = fs;
  /** jiti reads a source just before it looks for the compiled form. */
  let source = "";
  /** A compiled file may exist and be out of date. Once one has been, so may the next. */
  let hasCompiled = false;
  let isCompiling = false;
  /** Where the compiled form of that source belongs. Compiling reads other files, so it is settled beforehand. */
  let placed = "";

  /** @param {string} path */
  const place = (path) => {
    const temporary = dirname(dirname(path));
    return source.startsWith(`${dirname(temporary)}/`) ? `${temporary}/jiti-${basename(path)}` : path;
  };
  around(fs, "readFileSync", (_fs, read, args) => {
    if (isInCache(args[0])) args[0] = placed;
    else if (typeof args[0] === "string") source = args[0];
    return read();
  });
  around(fs, "existsSync", (_fs, exists, args) => {
    if (!isInCache(args[0])) return exists();
    placed = place(args[0]);
    const isThere = existsSync(placed);
    isCompiling = !isThere || hasCompiled;
    if (isCompiling) channel.send("compiling", { file: source });
    return isThere;
  });
  around(fs, "writeFileSync", (_fs, write, args) => {
    if (isInCache(args[0])) [args[0], hasCompiled] = [placed, true];
    return write();
  });
  around(vm, "runInThisContext", (_vm, run) => {
    if (isCompiling) channel.send("compiling", { file: null });
    isCompiling = false;
    return run();
  });
}
