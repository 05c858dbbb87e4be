// Finds the files that a test may have Pi load, without running it. A wrong guess only runs a test too many.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve, sep } from "node:path";

const QUOTED = /"([^"\n]{1,300})"|'([^'\n]{1,300})'|`([^`\n]{1,300})`/g;
const IMPORT = /\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']/g;
const CODE = /\.[cm]?[jt]sx?$/;
const STARTS_PI = /\b(startPi|createTestSession|verifySandboxInstall)\b/;
/** A list of extensions with something other than plain text in it. */
const COMPUTED_EXTENSIONS = /\bextensions\s*(?:[,}]|:\s*(?:[^\s[]|\[(?!(?:\s*(?:"[^"]*"|'[^']*')\s*,?)*\s*\])))/;
const ENDINGS = ["", ".ts", ".tsx", ".js", ".mjs", ".json", "/index.ts", "/index.js"];

const kindOf = (path: string) => (existsSync(path) ? (statSync(path).isFile() ? "file" : "folder") : undefined);

export const isWithin = (file: string, path: string): boolean => file === path || file.startsWith(path + sep);

/** Whether a change to a file may change what the tests in `testFile` see. Their paths start from `root`. */
export function mayAffect(testFile: string, root: string): (changed: string) => boolean {
  const ownCode = reach([testFile], importsOf);
  const texts = [...ownCode].map((file) => [file, textOf(file)] as const);
  const starting = texts.filter(([, text]) => STARTS_PI.test(text));
  if (starting.length === 0) return () => false;
  const named = starting.concat(texts.slice(0, 1)).flatMap(([file, text]) => pathsIn(text, [root, dirname(file)]));
  const folders = named.filter((path) => kindOf(path) === "folder");
  const files = reach(named, (file) => [
    ...importsOf(file),
    ...pathsIn(textOf(file), [dirname(file)]).filter((path) => kindOf(path) === "file"),
  ]);
  const isComputed = starting.some(([, text]) => COMPUTED_EXTENSIONS.test(text));
  const namesCode = named.some((path) => CODE.test(path) && !ownCode.has(path));
  // With a path that is put together at run time, any source may be the extension.
  if (isComputed && !namesCode) folders.push(root);
  return (changed) =>
    files.has(changed) ||
    // A file that is gone can no longer be found by its name.
    (!existsSync(changed) && CODE.test(changed) && !isTest(changed)) ||
    (!isTest(changed) && folders.some((folder) => isWithin(changed, folder)));
}

const isTest = (file: string) => /\.(test|spec)\.[cm]?[jt]sx?$/.test(file);

function reach(starts: string[], next: (file: string) => string[]): Set<string> {
  const found = new Set(starts);
  for (const file of found) for (const other of next(file)) found.add(other);
  return found;
}

function textOf(file: string): string {
  return CODE.test(file) && kindOf(file) === "file" ? readFileSync(file, "utf8") : "";
}

/** The files and folders that a text in quotes names. */
function pathsIn(source: string, folders: string[]): string[] {
  const texts = Array.from(source.matchAll(QUOTED), (found) => String(found[1] ?? found[2] ?? found[3]));
  const paths = texts
    .map((text) => text.replace(/^(\{\{dir\}\}|\$\{[^}]*\})\//, ""))
    .filter((text) => !text.includes("\0") && text !== "/")
    .flatMap((text) => folders.map((folder) => resolve(folder, text)));
  return paths.filter(kindOf).map((path) => realpathSync(path));
}

/** The project's own files that a file imports, also through a link in `node_modules`. */
function importsOf(file: string): string[] {
  const found = Array.from(textOf(file).matchAll(IMPORT), ([, name = ""]) => locate(name, file));
  return found.filter((path) => path !== undefined).filter((path) => !path.includes(`${sep}node_modules${sep}`));
}

function locate(name: string, importer: string): string | undefined {
  if (name.startsWith(".")) {
    const path = resolve(dirname(importer), name);
    const spellings = [...ENDINGS.map((ending) => path + ending), path.replace(/js(x?)$/, "ts$1")];
    return spellings.filter((one) => kindOf(one) === "file").map((one) => realpathSync(one))[0];
  }
  try {
    const path = createRequire(importer).resolve(name);
    return kindOf(path) && path;
  } catch {
    // Pi supplies some packages itself.
    return undefined;
  }
}
