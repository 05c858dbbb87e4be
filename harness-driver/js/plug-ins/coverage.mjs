// Has V8 count what runs, and reports it as lines of the extensions' own files.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { Session } from "node:inspector";
import { isExtensionCode } from "../node/callers.mjs";

/** @typedef {import("./coverage.generated.js").Messages} Messages */
/** @typedef {import("node:inspector").Profiler.ScriptCoverage} Script */

/** Comments, and the literals in which their marks mean nothing. */
const COMMENT_OR_LITERAL =
  /(\/\/.*|\/\*[\s\S]*?\*\/|^#!.*)|"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`|\/(?<=(?:[(,=:[!&|?{;>]|\breturn)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n])+\//g;
/** A line with nothing but punctuation does nothing. */
const CODE = /[\p{L}\p{N}_$"'`]/u;
/** Pi's compiler puts code of its own on the line of the first statement, which may be one of these. */
const ONLY_TYPES = /^\s*((import|export)\s+type\s|(export\s+)?((declare|interface)\s+\w|type\s+\w+\s*[=<]))/;

/** Counting goes on for the life of the process: starting again would cost more than a session. @type {Session | undefined} */
let profiler;

/**
 * @param {import("../plug-ins.mjs").Context<Messages>} context
 * @returns {import("../plug-ins.mjs").PlugIn<Messages>}
 */
export function install({ settings: folders, report, aroundCompiled, asFile, slashed }) {
  const isCounted = (/** @type {string} */ file) =>
    folders.some((folder) => file.startsWith(`${slashed(folder)}/`) && !file.includes("/node_modules/", folder.length));
  /** What Pi's compiler made of each file. It keeps every line in its place. @type {Map<string, string>} */
  const compiled = new Map();
  aroundCompiled(({ code, file }, run) => {
    if (file) compiled.set(slashed(file), code);
    return run();
  });
  if (!profiler) {
    profiler = new Session();
    profiler.connect();
    profiler.post("Profiler.enable");
    profiler.post("Profiler.startPreciseCoverage", { callCount: false, detailed: true });
  }
  return {
    collect() {
      profiler?.post("Profiler.takePreciseCoverage", (error, taken) => {
        if (error) throw error;
        const byFile = Map.groupBy(taken.result, ({ url }) => asFile(url));
        for (const [file, scripts] of byFile) {
          if (!isExtensionCode(file) || file.endsWith(".json") || !existsSync(file)) continue;
          // Some versions of Pi load a file under the path of a link to it.
          const real = realpathSync.native(file);
          if (isCounted(file) || isCounted(slashed(real)))
            report({ file: real, ...linesOf(file, compiled.get(file), scripts) });
        }
      });
    },
  };
}

/** @param {string} code */
const withoutComments = (code) =>
  code.replace(COMMENT_OR_LITERAL, (whole, comment) => (comment ? whole.replace(/./g, " ") : whole));

/** For each text that ran, where the code of each line begins. @type {Map<string, [number, number][]>} */
const starts = new Map();

/**
 * @param {string} source
 * @param {string} code What ran.
 * @returns {[line: number, offset: number][]}
 */
export function codeStarts(source, code) {
  const written = withoutComments(source).split("\n");
  let offset = 0;
  return withoutComments(code)
    .split("\n")
    .flatMap((text, index) => {
      const [start, column, original = ""] = [offset, text.search(CODE), written[index]];
      offset += text.length + 1;
      const isCode = column >= 0 && CODE.test(original) && !ONLY_TYPES.test(original);
      return isCode ? [/** @type {[number, number]} */ ([index + 1, start + column])] : [];
    });
}

/**
 * @param {string} file
 * @param {string | undefined} compiled
 * @param {Script[]} scripts One for each time that the file was loaded.
 */
function linesOf(file, compiled, scripts) {
  const source = new TextDecoder().decode(readFileSync(file));
  const code = compiled ?? source;
  const lines = starts.get(code) ?? codeStarts(source, code);
  starts.set(code, lines);
  const ran = new Uint8Array(code.length);
  for (const { functions } of scripts) {
    const own = new Uint8Array(code.length);
    // A range comes after those that enclose it.
    const ranges = functions
      .flatMap((each) => each.ranges)
      .sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
    for (const { startOffset, endOffset, count } of ranges) own.fill(Math.min(count, 1), startOffset, endOffset);
    for (const [, offset] of lines) ran[offset] ||= own[offset] ?? 0;
  }
  const where = (/** @type {number} */ wanted) =>
    lines.filter(([, offset]) => ran[offset] === wanted).map(([line]) => line);
  return { ran: where(1), missed: where(0) };
}
