// Reports the source files that extensions load or look for, so that watch mode knows what a change affects.
import { fileURLToPath } from "node:url";
import { aroundFiles } from "./files.mjs";
import { aroundModules } from "./modules.mjs";
import { isFromRoot, slashed } from "./paths.mjs";

const SOURCE = /(\.([cm]?[jt]sx?|json)|\/node_modules\/(@[^/]+\/)?[^/]+)$/;
/** What `require` adds to a path. */
const ENDINGS = ["", ".js", ".json", "/index.js"];

/** @param {import("../channel.mjs").Channel} channel */
export function trackSources(channel) {
  /** @param {unknown} file */
  const note = (file) => {
    const path = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
    if (typeof path === "string" && isFromRoot(path) && SOURCE.test(slashed(path))) channel.send("source", { path });
  };
  // Pi's loader, jiti, finds and reads TypeScript itself and leaves the rest to Node.
  aroundFiles(
    ({ args }, proceed) => {
      note(args[0]);
      return proceed();
    },
    ["readFileSync", "statSync"],
  );
  aroundModules({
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
