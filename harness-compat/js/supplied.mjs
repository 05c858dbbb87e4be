// Finds the types of the modules that Pi gives extensions.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { piFolder } from "./compiler.mjs";

/** Pi exports its table of them from neither. */
const TABLES = ["virtual-modules.js", "loader.js"].map((name) => join(piFolder, "dist/core/extensions", name));

/**
 * @param {import("typescript/sync").ModuleResolver} resolver
 * @returns {Map<string, string>} The file of declarations for each name that can be imported, but for TypeBox.
 */
export function suppliedModules(resolver) {
  const table = TABLES.find(existsSync) ?? "";
  const source = table && readFileSync(table, "utf8");
  const imports = new Map(
    [...source.matchAll(/^import \* as (\w+) from "(.+)";$/gm)].map(([, as, from]) => [as, from]),
  );
  const supplied = new Map();
  for (const [, name, variable] of source.matchAll(/^ +"?([@\w/-]+)"?: (\w+),$/gm)) {
    const from = imports.get(variable);
    const file = from && resolver.resolveModuleName(from, dirname(table)).resolvedModule?.resolvedFileName;
    if (file && !from.startsWith("typebox")) supplied.set(name, file);
  }
  if (!supplied.has("@earendil-works/pi-coding-agent"))
    throw new Error(`the Pi in ${piFolder} has no types that can be read`);
  return supplied;
}

/**
 * The folders of TypeBox and of the vendors' libraries that Pi talks to models with. They would be most of the compiler's work.
 * @param {Map<string, string>} supplied
 */
export function heavyLibraries(supplied) {
  const manifest = join(packageOf(supplied.get("@earendil-works/pi-ai/oauth") ?? piFolder), "package.json");
  const names = Object.keys(JSON.parse(readFileSync(manifest, "utf8")).dependencies ?? {});
  const folders = [manifest, join(piFolder, "package.json")].flatMap(
    (from) => createRequire(from).resolve.paths("any") ?? [],
  );
  const vendors = [...names, "typebox"].filter((name) => !name.startsWith("@earendil-works/"));
  return vendors.flatMap((name) => folders.map((folder) => join(folder, name)).filter(existsSync));
}

/**
 * The folder of the npm package that holds a file.
 * @param {string} file
 * @returns {string}
 */
export const packageOf = (file) =>
  file === dirname(file) || existsSync(join(file, "package.json")) ? file : packageOf(dirname(file));
