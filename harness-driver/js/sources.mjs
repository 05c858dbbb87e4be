// Reports the source files that extensions load, so that watch mode knows what a change affects.
import fs from "node:fs";
import { registerHooks } from "node:module";
import { fileURLToPath } from "node:url";
import { send } from "./channel.mjs";

const SOURCE = /^\/.*\.([cm]?[jt]sx?|json)$/;

export function trackSources() {
  /** @param {unknown} path */
  const note = (path) => {
    if (typeof path === "string" && SOURCE.test(path)) send("source", path);
  };
  // Pi's loader, jiti, reads TypeScript itself and leaves the rest to Node.
  fs.readFileSync = new Proxy(fs.readFileSync, {
    apply(read, self, args) {
      note(args[0]);
      return Reflect.apply(read, self, args);
    },
  });
  registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      if (resolved.url.startsWith("file:")) note(fileURLToPath(resolved.url));
      return resolved;
    },
  });
}
