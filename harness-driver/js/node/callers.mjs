// The one reader of stacks. It tells the extensions' code from Pi's, Node's and ours, by where a call comes from.

import { dirname } from "node:path";
import { asFile, isFromRoot, slashed } from "./paths.mjs";

/**
 * @typedef {object} Frame
 * @property {string} file A path with slashes, or the name of one of Node's modules.
 * @property {number} line
 * @property {boolean} isAwaiting The function is not running, but waits for the one that is.
 * @property {() => string} text As an error's stack has it.
 */

/** Enough to get past a few wrappers of ours, and to reach an extension through a library. */
const NEAR_FRAMES = 8;
const FAR_FRAMES = 60;

// Kept from the start, since an extension may replace them.
const Errors = Error;
const { captureStackTrace } = Error;

/** What a worker thread has to be told. */
export const folders = { own: [`${slashed(dirname(import.meta.dirname))}/`], pi: "\0" };

/** @param {string} folder */
export function setPiCode(folder) {
  folders.pi = `${slashed(folder)}/`;
}

/** @param {string} folder Of code that is ours too, and that may stand between a caller and what it calls. */
export function addOwnFolder(folder) {
  folders.own.push(`${slashed(folder)}/`);
}

/** @param {string} file */
const isOwn = (file) => folders.own.some((folder) => file.startsWith(folder));
/** @type {(error: Error, sites: NodeJS.CallSite[]) => NodeJS.CallSite[]} */
const asTheyAre = (_error, sites) => sites;

/**
 * The frames on the stack, innermost first and without ours. Bun has no `util.getCallSites`.
 * @returns {Frame[]}
 */
export function callers(most = FAR_FRAMES) {
  const { prepareStackTrace, stackTraceLimit } = Errors;
  /** @type {{ stack?: NodeJS.CallSite[] | string }} */
  const holder = {};
  Reflect.set(Errors, "prepareStackTrace", asTheyAre);
  Reflect.set(Errors, "stackTraceLimit", most);
  captureStackTrace(holder, callers);
  const { stack } = holder;
  Reflect.set(Errors, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Errors, "stackTraceLimit", stackTraceLimit);
  // It is text while another stack is being formatted.
  if (!Array.isArray(stack)) return framesIn(stack ?? "");
  return stack.flatMap((site) => {
    const file = asFile(site.getFileName() ?? "");
    if (!file || isOwn(file)) return [];
    return { file, line: site.getLineNumber() ?? 0, isAwaiting: site.isAsync(), text: () => `    at ${site}` };
  });
}

/**
 * The frames in the `stack` of an error, innermost first and without ours.
 * @param {string} stack
 * @returns {Frame[]}
 */
export function framesIn(stack) {
  return stack.split("\n").flatMap((text) => {
    const [, awaits, name, line] =
      /^\s+at (async )?(?:.*? \()??((?:file:|node:|\/|\w:[\\/]|\\\\).*):(\d+):\d+\)?$/.exec(text) ?? [];
    if (name === undefined || isOwn(asFile(name))) return [];
    return { file: asFile(name), line: Number(line), isAwaiting: awaits !== undefined, text: () => text };
  });
}

/** @param {string} file */
export const isPiCode = (file) => file.startsWith(folders.pi);

/** @param {string} file */
export const isExtensionCode = (file) => isFromRoot(file) && !isPiCode(file) && !isOwn(file);

/** The file that called one of our wrappers. */
export function directCaller() {
  const [first = callers()[0]] = callers(NEAR_FRAMES);
  return first && !first.isAwaiting ? first.file : "";
}

/**
 * The places on the stack that are in an extension or its dependencies, innermost first.
 * @param {RegExp} [through] The modules of Node's that may lie between. With none, anything may.
 * @returns {string[]} Each as `file:line`.
 */
export function extensionCallers(through) {
  const all = callers().filter(({ isAwaiting }) => !isAwaiting);
  if (through && !isExtensionCode(all.find(({ file }) => !through.test(file))?.file ?? "")) return [];
  return all.filter(({ file }) => isExtensionCode(file)).map(({ file, line }) => `${file}:${line}`);
}
