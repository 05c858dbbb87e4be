// Spells paths with slashes. On Windows, Node gives them with backslashes and Pi's compiler without.
import { fileURLToPath } from "node:url";

export const IS_WINDOWS = process.platform === "win32";

/** @type {(path: string) => string} */
export const slashed = IS_WINDOWS ? (path) => path.replaceAll("\\", "/") : (path) => path;

/** @param {string} name A path, a file URL, or the name of one of Node's modules. */
export const asFile = (name) => slashed(name.startsWith("file:") ? fileURLToPath(name) : name);

/** @type {(path: string) => boolean} */
export const isFromRoot = IS_WINDOWS ? (path) => /^([a-z]:)?[\\/]/i.test(path) : (path) => path.startsWith("/");
