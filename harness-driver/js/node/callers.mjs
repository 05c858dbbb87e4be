// Tells the extensions' code from Pi's, Node's and ours, by where a call comes from.

import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { getCallSites } from "node:util";

/** Enough to get past our own wrappers, and to reach an extension through a library. */
const NEAR_FRAMES = 6;
const FAR_FRAMES = 30;

const ownFolders = [`${dirname(import.meta.dirname)}/`];
let piCode = "\0";

/** @param {string} folder */
export function setPiCode(folder) {
  piCode = `${folder}/`;
}

/** @param {string} folder Of code that is ours too, and that may stand between a caller and what it calls. */
export function addOwnFolder(folder) {
  ownFolders.push(`${folder}/`);
}

/**
 * The files and lines on the stack, innermost first and without ours.
 * @param {number} frames
 */
function callers(frames) {
  const sites = getCallSites(frames, { sourceMap: false }).filter(({ scriptName }) => scriptName);
  return sites
    .map(({ scriptName: name, lineNumber }) => ({
      file: name.startsWith("file:") ? fileURLToPath(name) : name,
      line: lineNumber,
    }))
    .filter(({ file }) => file !== "node:util" && !ownFolders.some((folder) => file.startsWith(folder)));
}

/** @param {string} file */
export const isExtensionCode = (file) =>
  file.startsWith("/") && !file.startsWith(piCode) && !ownFolders.some((folder) => file.startsWith(folder));

/** The file that called one of our wrappers. */
export const directCaller = () => callers(NEAR_FRAMES)[0]?.file ?? "";

/**
 * The places on the stack that are in an extension or its dependencies, innermost first.
 * @param {RegExp} [through] The modules of Node's that may lie between. With none, anything may.
 * @returns {string[]} Each as `file:line`.
 */
export function extensionCallers(through) {
  const all = callers(FAR_FRAMES);
  if (through && !isExtensionCode(all.find(({ file }) => !through.test(file))?.file ?? "")) return [];
  return all.filter(({ file }) => isExtensionCode(file)).map(({ file, line }) => `${file}:${line}`);
}
