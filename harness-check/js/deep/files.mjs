// Sends every write outside the run's folders to a copy inside them, which later reads then see.
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";
import { context, report, reportMadeUp } from "../sightings.mjs";

/** @typedef {import("../../../harness-driver/js/node/files.mjs").FileCall} FileCall */
/** @typedef {(role: FileCall["roles"][number], path: string, operation: string) => void} AccessListener */

const IS_WINDOWS = process.platform === "win32";
const DEVICES = IS_WINDOWS ? /[\\/](nul|con|conout\$)$/i : /^\/dev\/(null|tty|stdout|stderr|fd\/\d+)$/;
/** These work on a file that was opened only to be read, so they do nothing. */
const METADATA_BY_DESCRIPTOR = ["fchmod", "fchown", "futimes"];
const LARGEST_COPY = 20e6;
const MOST_LINKS = 40;

/** @type {string[]} */
let writable = [];
let hasCopies = false;
let isOurs = false;

/**
 * Lets the probe's own calls on files through.
 * @template T
 * @param {() => T} work
 */
function unwatched(work) {
  const was = isOurs;
  isOurs = true;
  try {
    return work();
  } finally {
    isOurs = was;
  }
}

/** @param {unknown} given */
function asPath(given) {
  const path =
    given instanceof URL ? fileURLToPath(given) : given instanceof Uint8Array ? Buffer.from(given).toString() : given;
  if (typeof path !== "string" || path === "" || path.includes("\0")) return undefined;
  if (IS_WINDOWS) return resolve(path);
  // Not normalised, since `..` after a link leads elsewhere.
  return isAbsolute(path) ? path : `${process.cwd()}/${path}`;
}

/**
 * Where a path leads, though it may not exist yet.
 * @param {string} path
 * @returns {string}
 */
function destination(path, followsLink = true, links = 0) {
  if (path === dirname(path)) return path;
  const entry = join(destination(dirname(path), true, links), basename(path));
  try {
    if (!followsLink || links > MOST_LINKS || !fs.lstatSync(entry, { throwIfNoEntry: false })?.isSymbolicLink())
      return entry;
    const target = fs.readlinkSync(entry);
    return destination(isAbsolute(target) ? target : `${dirname(entry)}/${target}`, true, links + 1);
  } catch {
    return entry;
  }
}

/** @param {string} path */
const copyOf = (path) => join(context.settings.folder, "outside", IS_WINDOWS ? path.replace(/[:?]/g, "") : path);

/** In one spelling, and ending in a slash. @param {string} path */
const comparable = (path) => `${IS_WINDOWS ? context.slashed(path).toLowerCase() : path}/`;

/** @param {string} path */
export function isWritable(path, followsLink = true) {
  const reached = comparable(unwatched(() => destination(path, followsLink)));
  return writable.some((folder) => reached.startsWith(folder));
}

/**
 * The path to write to in place of `path`.
 * @param {string} path
 */
function forWriting(path, followsLink = true) {
  if (DEVICES.test(path) || isWritable(path, followsLink || path.endsWith("/"))) return path;
  const original = destination(path, followsLink || path.endsWith("/"));
  const copy = copyOf(original);
  hasCopies = true;
  report({ kind: "wroteOutside" });
  try {
    if (fs.existsSync(dirname(original))) fs.mkdirSync(dirname(copy), { recursive: true });
    const found = fs.existsSync(copy) ? undefined : fs.statSync(original);
    if (found?.isDirectory()) fs.mkdirSync(copy);
    else if (found)
      fs.writeFileSync(copy, found.isFile() && found.size < LARGEST_COPY ? fs.readFileSync(original) : "");
  } catch {
    // There is nothing to copy, so the call meets what it would have.
  }
  return copy;
}

/** @param {string} path */
function forReading(path) {
  if (!hasCopies || isWritable(path)) return path;
  const copy = copyOf(destination(path));
  const found = fs.existsSync(copy) ? fs.statSync(copy) : undefined;
  return found && (found.isFile() || !fs.existsSync(path)) ? copy : path;
}

/**
 * The folder that a program is to start in, which may exist only as a copy.
 * @param {string} folder
 */
export const folderToStartIn = (folder) => unwatched(() => forReading(resolve(folder)));

/**
 * A warm host keeps a link to the session's agent folder among its own modules.
 * @type {(operation: string, path: string) => boolean}
 */
const isTheHostsLink = (operation, path) =>
  !IS_WINDOWS &&
  (operation === "symlink" || operation === "unlink") &&
  !context.isExtensionCode(path) &&
  !context.isPiCode(path);

/**
 * @param {FileCall} call
 * @param {AccessListener} onAccess
 */
function redirect({ operation, args, roles }, onAccess) {
  for (const [index, role] of roles.entries()) {
    const path = role === "none" || role === "descriptor" ? undefined : asPath(args[index]);
    if (path === undefined || isTheHostsLink(operation, resolve(path))) continue;
    onAccess(operation === "rename" && index === 1 ? "replace" : role, context.slashed(resolve(path)), operation);
    const onlyReads = role === "look" || role === "read" || role === "watch";
    const used = onlyReads ? forReading(path) : forWriting(path, role !== "entry");
    if (used === path) continue;
    args[index] = used;
    // The original stays, and would be found again.
    if (/^(rm|unlink|rename)/.test(operation)) reportMadeUp("refusal", `the removal of ${path}`);
  }
}

/**
 * @param {import("../../../harness-driver/js/node/layer.mjs").Layer} layer
 * @param {string[]} folders Those that may be written to.
 * @param {AccessListener} onAccess
 */
export function containFiles(layer, folders, onAccess) {
  writable = folders.map((folder) => comparable(destination(folder)));
  // One thread cannot know when another has made a copy.
  hasCopies = !isMainThread;
  layer.aroundWorkers((_call, start) => {
    hasCopies = true;
    return start();
  });
  layer.aroundFiles((call, proceed) => {
    const { operation, form, args } = call;
    if (isOurs) return proceed();
    if (METADATA_BY_DESCRIPTOR.includes(operation))
      return form === "callback" ? process.nextTick(args.at(-1), null) : undefined;
    unwatched(() => redirect(call, onAccess));
    return operation === "open" && form === "promise" ? proceed().then(keepMetadata) : proceed();
  });
}

/**
 * Node never updates what a module has imported from `node:sqlite`, so an earlier session's wrapper may be the one in use.
 * @param {import("../../../harness-driver/js/node/layer.mjs").Layer} layer One that is never closed.
 */
export function containDatabases(layer) {
  layer.aroundDatabases(({ args }, open) => {
    const path = args[0] === ":memory:" ? undefined : asPath(args[0]);
    if (path !== undefined) args[0] = unwatched(() => forWriting(path));
    return open();
  });
}

/** @param {object} handle */
function keepMetadata(handle) {
  const nothing = async () => {};
  return Object.assign(handle, { chmod: nothing, chown: nothing, utimes: nothing });
}
