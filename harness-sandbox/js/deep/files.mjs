// Sends every write outside the run's folders to a copy inside them, which later reads then see.
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { context, reportMadeUp } from "../sightings.mjs";

/** @typedef {"look" | "read" | "replace"} Access */

/**
 * What each function does with its paths, in order: it looks at one, reads it, replaces its content, changes it,
 * or works on the entry itself even if that is a link. A dash is no path.
 */
const ROLES = {
  look: ["access", "exists", "stat", "lstat", "readdir", "opendir", "readlink", "realpath"],
  read: ["readFile"],
  replace: ["writeFile"],
  change: ["appendFile", "truncate", "chmod", "chown", "utimes", "mkdir"],
  entry: ["rm", "rmdir", "unlink", "lchmod", "lchown", "lutimes", "mkdtemp", "mkdtempDisposable"],
  "look change": ["copyFile", "cp"],
  "entry entry": ["rename"],
  "change entry": ["link"],
  "- entry": ["symlink"],
};
const DEVICES = /^\/dev\/(null|tty|stdout|stderr|fd\/\d+)$/;
const WRITING = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC;
const LARGEST_COPY = 20e6;
const MOST_LINKS = 40;

const real = { ...fs };
const workingFolder = process.cwd.bind(process);
/** @type {string[]} */
let writable = [];
let hasCopies = false;

/** @param {unknown} given */
function asPath(given) {
  const path =
    given instanceof URL ? fileURLToPath(given) : given instanceof Uint8Array ? Buffer.from(given).toString() : given;
  if (typeof path !== "string" || path === "" || path.includes("\0")) return undefined;
  // Not normalised, since `..` after a link leads elsewhere.
  return isAbsolute(path) ? path : `${workingFolder()}/${path}`;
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
    const target = real.readlinkSync(entry);
    if (!followsLink || links > MOST_LINKS) return entry;
    return destination(isAbsolute(target) ? target : `${dirname(entry)}/${target}`, true, links + 1);
  } catch {
    return entry;
  }
}

/** @param {string} path */
const copyOf = (path) => join(context.settings.folder, "outside", path);

/** @param {string} path */
export const isWritable = (path, followsLink = true) =>
  writable.some((folder) => `${destination(path, followsLink)}/`.startsWith(`${folder}/`));

/**
 * The path to write to in place of `path`.
 * @param {string} path
 */
export function forWriting(path, followsLink = true) {
  if (DEVICES.test(path) || isWritable(path, followsLink || path.endsWith("/"))) return path;
  const original = destination(path, followsLink || path.endsWith("/"));
  const copy = copyOf(original);
  hasCopies = true;
  try {
    if (real.existsSync(dirname(original))) real.mkdirSync(dirname(copy), { recursive: true });
    const found = real.existsSync(copy) ? undefined : real.statSync(original);
    if (found?.isDirectory()) real.mkdirSync(copy);
    else if (found)
      real.writeFileSync(copy, found.isFile() && found.size < LARGEST_COPY ? real.readFileSync(original) : "");
  } catch {
    // There is nothing to copy, so the call meets what it would have.
  }
  return copy;
}

/** @param {string} path */
export function forReading(path) {
  if (!hasCopies || isWritable(path)) return path;
  const copy = copyOf(destination(path));
  const found = real.existsSync(copy) ? real.statSync(copy) : undefined;
  return found && (found.isFile() || !real.existsSync(path)) ? copy : path;
}

/** @param {unknown} flags Those of `open`, or the options that hold them. */
function isForWriting(flags) {
  const given = typeof flags === "object" && flags !== null ? Reflect.get(flags, "flag") : flags;
  return typeof given === "number"
    ? (given & WRITING) !== 0
    : typeof given === "string" && /^(?:[wa][xs]?\+?|x[wa]\+?|sa\+?|r?s?r?\+)$/.test(given);
}

/**
 * @param {string[]} folders Those that may be written to.
 * @param {(access: Access, path: string) => void} onAccess
 */
export function containFiles(folders, onAccess) {
  writable = folders.map((folder) => destination(folder));
  /** @type {(name: string, role: string, index: number, args: unknown[]) => void} */
  const redirect = (name, role, index, args) => {
    const path = role === "-" ? undefined : asPath(args[index]);
    if (path === undefined) return;
    if (role === "look" || role === "read" || role === "replace") onAccess(role, resolve(path));
    else if (name === "rename" && index === 1) onAccess("replace", resolve(path));
    const onlyReads = role === "look" || (role === "read" && !isForWriting(args[1]));
    const used = onlyReads ? forReading(path) : forWriting(path, role !== "entry");
    if (used === path) return;
    args[index] = used;
    // The original stays, and would be found again.
    if (/^(rm|unlink|rename)/.test(name)) reportMadeUp(`the removal of ${path}`);
  };
  const table = [
    ...Object.entries(ROLES).flatMap(([roles, names]) => names.map((name) => [name, roles])),
    ["open", ""],
  ];
  for (const [name = "", roles = ""] of table) {
    for (const [owner, key] of /** @type {[any, string][]} */ ([
      [fs, name],
      [fs, `${name}Sync`],
      [fs.promises, name],
    ])) {
      const original = owner[key];
      if (typeof original !== "function") continue;
      // A proxy keeps what hangs on the function, such as `realpath.native`.
      owner[key] = new Proxy(original, {
        apply(target, self, args) {
          const all = name === "open" ? [isForWriting(args[1]) ? "change" : "look"] : roles.split(" ");
          for (const [index, role] of all.entries()) redirect(name, role, index, args);
          const result = Reflect.apply(target, self, args);
          return name === "open" && owner === fs.promises
            ? /** @type {Promise<object>} */ (result).then(keepMetadata)
            : result;
        },
      });
    }
  }
  keepMetadataByDescriptor();
  containDatabases();
}

/**
 * These work on a file that was opened only to be read, so they do nothing.
 * @param {object} handle
 */
function keepMetadata(handle) {
  const nothing = async () => {};
  return Object.assign(handle, { chmod: nothing, chown: nothing, utimes: nothing });
}

function keepMetadataByDescriptor() {
  for (const name of ["fchmod", "fchown", "futimes"]) {
    Reflect.set(fs, name, (/** @type {any[]} */ ...args) => process.nextTick(args.at(-1), null));
    Reflect.set(fs, `${name}Sync`, () => {});
  }
}

function containDatabases() {
  const { emitWarning } = process;
  // Some versions of Node call this module experimental when it is loaded.
  process.emitWarning = () => {};
  const sqlite = process.getBuiltinModule("node:sqlite");
  process.emitWarning = emitWarning;
  if (!sqlite) return;
  const construct = (
    /** @type {any} */ target,
    /** @type {unknown[]} */ [given, ...rest],
    /** @type {any} */ newTarget,
  ) => {
    const path = given === ":memory:" ? undefined : asPath(given);
    return Reflect.construct(target, [path === undefined ? given : forWriting(path), ...rest], newTarget);
  };
  Reflect.set(sqlite, "DatabaseSync", new Proxy(sqlite.DatabaseSync, { construct }));
}
