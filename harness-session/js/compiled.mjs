// Spares Pi's compiler, jiti, from finding and reading the same unchanged files for each session.
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ByStamp } from "./unchanged.mjs";

/** How jiti begins each module that it has compiled. */
const WRAPPER = "(async function (exports, require, module, __filename, __dirname, jitiImport, jitiESMResolve) {";
const SOURCE = /^(\/|\w:[\\/]).*\.[cm]?[jt]sx?$/;
const RELATIVE = /^\.\.?\/[^?#%]*$/;

/** @type {ByStamp<string>} */
const texts = new ByStamp();
/** @type {ByStamp<string | undefined>} */
const targets = new ByStamp();

/** @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer */
export function reuseUnchangedSources({ aroundFiles, aroundCompiled }) {
  aroundFiles(
    ({ args: [path, encoding] }, read) =>
      encoding === "utf8" && typeof path === "string" && SOURCE.test(path) ? texts.get(path, read) : read(),
    ["readFileSync"],
  );
  aroundCompiled(({ code }, run) => (code.startsWith(WRAPPER) ? withKnownTargets(run()) : run()));
}

/** @param {Function} evaluate A compiled module. */
function withKnownTargets(evaluate) {
  return (/** @type {any[]} */ ...args) => {
    const [, require, , , folder, load, find] = args;
    const endings = String(require.options?.extensions);
    args[5] = (/** @type {unknown} */ specifier, /** @type {unknown} */ options) => {
      const isPlain = options === undefined && typeof specifier === "string" && RELATIVE.test(specifier);
      return load((isPlain && targetOf(folder, specifier, endings, () => find(specifier))) || specifier, options);
    };
    return evaluate(...args);
  };
}

/**
 * The file that jiti takes for an import. It tries each ending in turn, and each miss costs it an error with a stack.
 * @param {string} from The importer's folder.
 * @param {string} specifier
 * @param {string} endings
 * @param {() => string} find Asks jiti, for a URL.
 */
function targetOf(from, specifier, endings, find) {
  const [named, question] = [resolve(from, specifier), `${from}\0${specifier}\0${endings}`];
  /** An answer is kept only with the folder whose names decide it. @param {string} folder */
  const within = (folder) => targets.get(folder, () => fileIn(folder, find), question);
  return within(dirname(named)) ?? within(named);
}

/**
 * @param {string} folder
 * @param {() => string} find
 */
function fileIn(folder, find) {
  try {
    const file = fileURLToPath(find());
    return dirname(file) === folder ? file : undefined;
  } catch {
    // The import itself fails in jiti's own words.
    return undefined;
  }
}
