// The one place that wraps Node's functions on files.

import fs from "node:fs";
import { around, together } from "./wrap.mjs";

/**
 * What a call does with an argument. It looks at a path, reads it, replaces its content, changes it, watches it, or
 * works on the entry itself even if that is a link. Or the argument is a descriptor, or is no path at all.
 * @typedef {"look" | "read" | "replace" | "change" | "watch" | "entry" | "descriptor" | "none"} Role
 */
/**
 * @typedef {object} FileCall
 * @property {string} operation Such as `readFile`, whichever form is called.
 * @property {"sync" | "callback" | "promise"} form
 * @property {any[]} args May be changed.
 * @property {Role[]} roles Of the first arguments, in order.
 */

const ROLES = {
  look: ["access", "exists", "stat", "lstat", "statfs", "readdir", "opendir", "readlink", "realpath", "open"],
  read: ["readFile"],
  replace: ["writeFile"],
  change: ["appendFile", "truncate", "chmod", "chown", "utimes", "mkdir"],
  watch: ["watch", "watchFile"],
  entry: ["rm", "rmdir", "unlink", "lchmod", "lchown", "lutimes", "mkdtemp", "mkdtempDisposable"],
  descriptor: ["write", "writev", "ftruncate", "fchmod", "fchown", "futimes", "close"],
  "look change": ["copyFile", "cp"],
  "entry entry": ["rename"],
  "change entry": ["link"],
  "none entry": ["symlink"],
};
const WRITING = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC;

/** @param {unknown} flags Those of `open`, or the options that hold them. */
function isForWriting(flags) {
  const given = typeof flags === "object" && flags !== null ? Reflect.get(flags, "flag") : flags;
  return typeof given === "number"
    ? (given & WRITING) !== 0
    : typeof given === "string" && /^(?:[wa][xs]?\+?|x[wa]\+?|sa\+?|r?s?r?\+)$/.test(given);
}

const FUNCTIONS = Object.entries(ROLES).flatMap(([roles, operations]) =>
  operations.flatMap((operation) =>
    [
      { owner: fs, name: operation, form: "callback", label: operation },
      { owner: fs, name: `${operation}Sync`, form: "sync", label: `${operation}Sync` },
      { owner: fs.promises, name: operation, form: "promise", label: `promises.${operation}` },
    ]
      .filter(({ owner, name }) => typeof Reflect.get(owner, name) === "function")
      .map((one) => ({ ...one, operation, roles: roles.split(" ") })),
  ),
);

/**
 * @param {(call: FileCall, proceed: () => any) => unknown} subscriber
 * @param {string[]} [only] The functions that it takes, such as `readFileSync` or `promises.open`. By default, all.
 */
export function aroundFiles(subscriber, only) {
  const chosen = FUNCTIONS.filter(({ label }) => only?.includes(label) ?? true);
  return together(
    chosen.map(({ owner, name, operation, form, roles }) =>
      around(/** @type {any} */ (owner), name, (_fs, proceed, args) => {
        const writes = (operation === "open" || operation === "readFile") && isForWriting(args[1]);
        const call = { operation, form, args, roles: writes ? ["change"] : roles };
        return subscriber(/** @type {FileCall} */ (call), proceed);
      }),
    ),
  );
}

/**
 * Takes each opening of a `node:sqlite` database, which goes past the functions on files.
 * @param {(call: { args: any[] }, proceed: () => import("node:sqlite").DatabaseSync) => unknown} subscriber
 */
export function aroundDatabases(subscriber) {
  // Some versions of Node call this module experimental when it is loaded.
  const warnAgain = around(process, "emitWarning", () => {});
  const sqlite = process.getBuiltinModule("node:sqlite");
  warnAgain();
  return sqlite ? around(sqlite, "DatabaseSync", (_sqlite, open, args) => subscriber({ args }, open)) : () => {};
}
