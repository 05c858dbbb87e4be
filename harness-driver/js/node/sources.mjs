// Reports the source files that extensions load or look for, so that watch mode knows what a change affects.
import fs from "node:fs";
import { registerHooks } from "node:module";
import { fileURLToPath } from "node:url";

const SOURCE = /^\/.*(\.([cm]?[jt]sx?|json)|\/node_modules\/(@[^/]+\/)?[^/]+)$/;
/** What `require` adds to a path. */
const ENDINGS = ["", ".js", ".json", "/index.js"];

/**
 * @template {Function} F
 * @param {F} original Takes a path first.
 * @param {(file: unknown) => void} note
 * @returns {F}
 */
function noting(original, note) {
  return new Proxy(original, {
    apply(target, self, args) {
      note(args[0]);
      return Reflect.apply(target, self, args);
    },
  });
}

/** @param {import("../channel.mjs").Channel} channel */
export function trackSources(channel) {
  /** @param {unknown} file */
  const note = (file) => {
    const path = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    if (typeof path === "string" && SOURCE.test(path)) channel.send("source", { path });
  };
  // Pi's loader, jiti, finds and reads TypeScript itself and leaves the rest to Node.
  Object.assign(fs, { readFileSync: noting(fs.readFileSync, note), statSync: noting(fs.statSync, note) });
  registerHooks({
    resolve(specifier, context, next) {
      try {
        const resolved = next(specifier, context);
        if (resolved.url.startsWith("file:")) note(new URL(resolved.url));
        return resolved;
      } catch (error) {
        if (/^(\.|\/|file:)/.test(specifier) && context.parentURL?.startsWith("file:")) {
          for (const ending of ENDINGS) note(new URL(specifier + ending, context.parentURL));
        }
        throw error;
      }
    },
  });
}
