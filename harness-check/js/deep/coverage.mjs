// Reports, step by step, which blocks of the package's code ran and which branches were not taken.
import { readFileSync } from "node:fs";
import { Session } from "node:inspector";
import { context, isItsOwn } from "../sightings.mjs";

/** @typedef {import("node:inspector").Profiler.FunctionCoverage} FunctionCoverage */
/** @typedef {typeof import("../../../harness-driver/js/plug-ins/coverage.mjs").codeStarts} CodeStarts */

/** Counting goes on for the life of the process. @type {Session | undefined} */
let profiler;

/** How Pi's compiler begins a module, which is a function that it calls once for each session. */
const MODULE_START = /^\((async )?function \(exports, require, module, /;
/**
 * Under the inspector V8 would compile each again, keep every copy, and go through them all at each count.
 * @type {Map<string, { code: string, evaluate: unknown }>}
 */
const modules = new Map();

export class Coverage {
  /** What Pi's compiler made of each file. It keeps every line in its place. @type {Map<string, string>} */
  #compiled = new Map();
  /** Each way through a function that this session has reported. @type {Set<string>} */
  #ways = new Set();
  #codeStarts;
  #known;

  /**
   * @param {CodeStarts} codeStarts
   * @param {string[]} known The files whose lines the harness has already.
   */
  constructor(codeStarts, known) {
    this.#codeStarts = codeStarts;
    this.#known = new Set(known);
    context.aroundCompiled(({ code, file }, run) => {
      if (file) this.#compiled.set(context.slashed(file), code);
      if (!file || !MODULE_START.test(code)) return run();
      if (modules.get(file)?.code !== code) modules.set(file, { code, evaluate: run() });
      return modules.get(file)?.evaluate;
    });
    if (profiler) return;
    profiler = new Session();
    profiler.connect();
    profiler.post("Profiler.enable");
    profiler.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }

  /** Reports what has run since the last call. */
  take() {
    profiler?.post("Profiler.takePreciseCoverage", (error, taken) => {
      if (error) throw error;
      for (const { url, functions } of taken.result) {
        const path = context.asFile(url);
        if (isItsOwn(path) && !path.endsWith(".json")) this.#report(path, functions);
      }
    });
  }

  /**
   * @param {string} path
   * @param {FunctionCoverage[]} functions
   */
  #report(path, functions) {
    const file = nameOf(path);
    const isNew = (/** @type {FunctionCoverage} */ { ranges }) => {
      const way = `${file} ${ranges.flatMap(({ startOffset, count }, index) => (index > 0 && count > 0 ? [] : count > 0 ? -startOffset : startOffset))}`;
      return ranges.some(({ count }) => count > 0) && !this.#ways.has(way) && this.#ways.add(way);
    };
    const fresh = new Set(functions.filter(isNew));
    if (fresh.size === 0) return;
    const missed = [...fresh].flatMap(({ ranges: [whole, ...blocks] }) =>
      blocks
        .filter(({ count }) => count === 0)
        .map(({ startOffset: start, endOffset: end }) => ({ start, end, function: whole?.startOffset ?? 0 })),
    );
    context.report({
      sighting: { kind: "covered", file, ran: stretches(functions, fresh), missed, lines: this.#linesOf(path, file) },
    });
  }

  /**
   * @param {string} path
   * @param {string} file
   */
  #linesOf(path, file) {
    if (this.#known.has(file)) return [];
    this.#known.add(file);
    const source = new TextDecoder().decode(readFileSync(path));
    return this.#codeStarts(source, this.#compiled.get(path) ?? source);
  }
}

/**
 * A file's path from the package's root.
 * @param {string} path
 */
function nameOf(path) {
  const root = `/node_modules/${context.settings.name}/`;
  return path.slice(path.lastIndexOf(root) + root.length);
}

/**
 * The stretches of code that ran in the `wanted` functions themselves, and not in the functions within them.
 * @param {FunctionCoverage[]} functions
 * @param {Set<FunctionCoverage>} wanted
 */
function stretches(functions, wanted) {
  const ranges = functions
    .flatMap((one) =>
      one.ranges.map(({ startOffset: start, endOffset: end, count }) => ({
        start,
        end,
        counts: count > 0 && wanted.has(one),
      })),
    )
    .sort((one, other) => one.start - other.start || other.end - one.end);
  /** @type {[number, number][]} */
  const found = [];
  /** The ranges around the present place, outermost first. @type {typeof ranges} */
  const around = [];
  let at = 0;
  const moveTo = (/** @type {number} */ place) => {
    if (around.at(-1)?.counts && place > at) found.push([at, place]);
    at = Math.max(at, place);
  };
  for (const range of [...ranges, { start: Infinity, end: Infinity, counts: false }]) {
    for (let inner = around.at(-1); inner && inner.end <= range.start; inner = around.at(-1)) {
      moveTo(inner.end);
      around.pop();
    }
    moveTo(range.start);
    around.push(range);
  }
  return found;
}
