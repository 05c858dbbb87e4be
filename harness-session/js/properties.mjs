// Notices changes to the globals, the built-ins and Pi's classes, and undoes them.
import EventEmitter from "node:events";
import http from "node:http";
import https from "node:https";
import { createRequire, isBuiltin, syncBuiltinESMExports } from "node:module";
import ownProcess from "node:process";
import { inspect } from "node:util";

// Kept from the start, since they are among the things that may be changed.
const { ownKeys, getOwnPropertyDescriptor, defineProperty, deleteProperty, getPrototypeOf, isExtensible } = Reflect;
const { is } = Object;
const { getBuiltinModule } = process;

/** Reachable without an import that the module hooks would see. */
const USUAL_BUILTINS = [
  "child_process",
  "crypto",
  "events",
  "fs",
  "fs/promises",
  "http",
  "https",
  "module",
  "net",
  "os",
  "path",
  "stream",
  "timers",
  "url",
  "util",
];

/** Getters that load their value and replace themselves when they are first read. */
const LAZY_GLOBALS = [
  "AbortController",
  "AbortSignal",
  "Blob",
  "crypto",
  "DOMException",
  "File",
  "FormData",
  "Headers",
  "MessageChannel",
  "navigator",
  "performance",
  "ReadableStream",
  "Request",
  "Response",
  "TextDecoder",
  "TextEncoder",
  "TransformStream",
  "WritableStream",
];

/** Node's own bookkeeping, which changes as it runs. */
const VOLATILE = new Set(["_eventsCount", "_events", "_exiting", "title", "exitCode", "ppid"]);

/** Functions of Node's modules that change what no property shows, for the whole process. */
const SETTERS = /^(set(Default|Servers|Global|Fips|Flags|SourceMaps|EnvironmentData|MaxIdle)\w*|subscribe)$/;

/** Globals that a provider's library adds when Pi first imports it. */
const PIS_OWN = /^openai\.node\./;

/** @typedef {{ label: string, target: any, parent: object | null, keys: (string | symbol)[], descriptors: PropertyDescriptor[] }} Snapshot */

export class Properties {
  /** @type {Snapshot[]} */
  #snapshots = [];
  /** @type {Set<unknown>} */
  #watched = new Set();
  /** @type {[string, unknown][]} */
  #settings = [];
  /** One of the `SETTERS` that an extension has called. @type {string | undefined} */
  #called;
  /** Node never updates what was imported from a module whose name needs `node:`, so a patch there may stay. */
  #neverUpdated = new Set();
  #layer;

  /** @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer */
  constructor(layer) {
    this.#layer = layer;
  }

  watchRuntime() {
    const lazy = LAZY_GLOBALS.map((name) => [name, Reflect.get(globalThis, name)]);
    this.watchExports("globalThis", globalThis);
    for (const [name, value] of lazy) this.#watchClass(name, value);
    this.#watchClass("performance", getPrototypeOf(performance));
    // The environment is replaced for each session, and is slow to read.
    this.#watched.add(process.env);
    this.#noticeSetters("process", process);
    this.watchExports("process", process);
    this.#watch("process's class", getPrototypeOf(process));
    for (const { globalAgent } of [http, https]) this.#watch("an agent's options", Reflect.get(globalAgent, "options"));
    this.#watch("process.stdin", process.stdin);
    this.#watch("process.stdout", process.stdout);
    this.#watch("process.stderr", process.stderr);
    this.#watch("require.extensions", createRequire(import.meta.url).extensions);
    for (const name of USUAL_BUILTINS) this.watchBuiltin(`node:${name}`);
    this.#settings = behindAccessors();
  }

  /** @param {string} name */
  watchBuiltin(name) {
    const exports = getBuiltinModule(name);
    if (!exports || this.#watched.has(exports)) return;
    if (!isBuiltin(name.replace(/^node:/, ""))) this.#neverUpdated.add(exports);
    this.#noticeSetters(name, exports);
    if (name.endsWith("diagnostics_channel")) this.#noticeSetters(name, Reflect.get(exports, "Channel").prototype);
    this.watchExports(name, exports);
  }

  /**
   * @param {string} label
   * @param {any} owner
   */
  #noticeSetters(label, owner) {
    const { around, isExtensionCode, directCaller } = this.#layer;
    const names = Object.getOwnPropertyNames(owner).filter((name) => SETTERS.test(name));
    for (const name of names) {
      around(owner, name, (_owner, set) => {
        if (isExtensionCode(directCaller())) this.#called = `${label}.${name}`;
        return set();
      });
    }
    if (names.length > 0) syncBuiltinESMExports();
  }

  /**
   * Watches an object, the objects in it and their prototypes.
   * @param {string} label
   * @param {object} exports
   */
  watchExports(label, exports) {
    this.#watchClass(label, exports);
    for (const key of ownKeys(exports)) {
      const value = getOwnPropertyDescriptor(exports, key)?.value;
      if (typeof key !== "string" || key.startsWith("_") || Array.isArray(value)) continue;
      // A plain function has nothing worth patching, and there are thousands.
      if (typeof value !== "function" || /^[A-Z]/.test(key)) this.#watchClass(`${label}.${key}`, value);
    }
  }

  /**
   * @param {string} label
   * @param {any} target
   */
  #watchClass(label, target) {
    this.#watch(label, target);
    if (typeof target === "function") this.#watch(`${label}.prototype`, target.prototype);
  }

  /**
   * @param {string} label
   * @param {any} target
   */
  #watch(label, target) {
    if (Object(target) !== target || this.#watched.has(target)) return;
    this.#watched.add(target);
    if (!isExtensible(target)) return;
    const keys = ownKeys(target);
    const descriptors = keys.map((key) => getOwnPropertyDescriptor(target, key) ?? {});
    this.#snapshots.push({ label, target, parent: getPrototypeOf(target), keys, descriptors });
  }

  /**
   * Deletes what was added, and puts back what was replaced.
   * @returns {string | null} A change that cannot be undone.
   */
  restore() {
    if (this.#called) return `${this.#called} was called`;
    for (let index = 0; index < this.#snapshots.length; index++) {
      const snapshot = /** @type {Snapshot} */ (this.#snapshots[index]);
      const mayStay = this.#neverUpdated.has(snapshot.target) && this.#hasForeignPatch(snapshot);
      const changed = mayStay ? "" : restore(snapshot);
      if (changed !== null) return `${snapshot.label}${changed} was changed`;
    }
    // The named exports may hold a patch, even one that the extension itself has taken back.
    syncBuiltinESMExports();
    const changed = behindAccessors().find(([, value], index) => !is(value, this.#settings[index]?.[1]));
    return changed ? `${changed[0]} was changed` : null;
  }

  /**
   * The probe leaves a wrapper of the layer's there on purpose.
   * @param {Snapshot} snapshot
   */
  #hasForeignPatch({ target, keys, descriptors }) {
    return keys.some((key, index) => {
      const before = descriptors[index]?.value;
      return typeof before === "function" && target[key] !== before && !this.#layer.isWrapped(target[key]);
    });
  }
}

/**
 * Reading any accessor could load a module or print a warning, so only these are read.
 * @returns {[string, unknown][]}
 */
function behindAccessors() {
  const { defaultMaxListeners, captureRejections } = EventEmitter;
  const [httpAgent, httpsAgent, maxListeners] = [http.globalAgent, https.globalAgent, ownProcess.getMaxListeners()];
  const globals = { Buffer, crypto, performance, process };
  const { stdin, stdout, stderr } = ownProcess;
  const states = {
    "util.inspect.defaultOptions": Object.values(inspect.defaultOptions).join(),
    "process.stdin": `${stdin.readableEncoding} ${stdin.readableFlowing === true} ${stdin.destroyed}`,
    "process.stdout": `${stdout.writableEnded} ${stdout.writableCorked}`,
    "process.stderr": `${stderr.writableEnded} ${stderr.writableCorked}`,
  };
  return Object.entries({
    ...globals,
    ...states,
    defaultMaxListeners,
    captureRejections,
    httpAgent,
    httpsAgent,
    maxListeners,
  });
}

/** @param {Snapshot} snapshot */
function restore({ target, parent, keys, descriptors }) {
  if (!isExtensible(target) || getPrototypeOf(target) !== parent) return "";
  for (let index = 0; index < keys.length; index++) {
    const key = /** @type {string} */ (keys[index]);
    const before = /** @type {PropertyDescriptor} */ (descriptors[index]);
    // Nearly all are unchanged functions, and reading one is much quicker than describing it.
    if (before.value !== undefined && target[key] === before.value) continue;
    const now = getOwnPropertyDescriptor(target, key);
    if (now && is(now.value, before.value) && now.get === before.get) continue;
    if (VOLATILE.has(key)) continue;
    if (!defineProperty(target, key, before)) return `.${String(key)}`;
  }
  const present = ownKeys(target);
  if (present.length === keys.length) return null;
  for (const key of present.filter((name) => !keys.includes(name))) {
    if (typeof key === "symbol" && PIS_OWN.test(key.description ?? "")) {
      keys.push(key);
      descriptors.push(getOwnPropertyDescriptor(target, key) ?? {});
    } else if (!deleteProperty(target, key)) return `.${String(key)}`;
  }
  return null;
}
