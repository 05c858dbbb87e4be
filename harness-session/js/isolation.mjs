// Gives each session what a fresh process would have, and says when that is no longer possible.

import { availableParallelism, totalmem } from "node:os";
import { SharedData } from "./data.mjs";
import { Descriptors } from "./descriptors.mjs";
import { Modules } from "./modules.mjs";
import { Properties } from "./properties.mjs";

/** Imported modules cannot be freed, so a host is replaced before it takes 1 GB, or its share of a small machine. */
const MAX_RESIDENT_BYTES = Math.max(
  340e6,
  Math.min(850e6, (0.6 * Math.min(totalmem(), process.constrainedMemory() || Infinity)) / availableParallelism()),
);

/**
 * What Pi shares with all extensions.
 * @typedef {{ namespaces: object[], data: unknown[], resetProviders: () => void }} Shared
 */

export class Isolation {
  #properties;
  #descriptors;
  #data = new SharedData();
  #modules;
  #shared;
  #umask = process.umask();
  /** @type {Map<NodeJS.EventEmitter, Map<string | symbol, Function[]>>} */
  #listeners = new Map(
    [process, process.stdin, process.stdout, process.stderr].map((emitter) => [emitter, listenersOf(emitter)]),
  );

  /**
   * Takes the present state as the clean one.
   * @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer
   * @param {string[]} ownFolders Whose modules are shared between sessions.
   * @param {Shared} shared
   */
  constructor(layer, ownFolders, shared) {
    this.#shared = shared;
    this.#descriptors = new Descriptors(layer);
    this.#properties = new Properties(layer);
    this.#modules = new Modules(layer, ownFolders, (name) => this.#properties.watchBuiltin(name));
    this.#properties.watchRuntime();
    for (const namespace of shared.namespaces) this.#properties.watchExports("Pi", namespace);
    this.#data.watch([shared.data, shared.namespaces.map(Object.values), process.execArgv]);
  }

  /** Called once, before the first session. */
  prove() {
    return this.#modules.prove();
  }

  /** @returns {string | null} What could not be undone. */
  leave() {
    const problem =
      this.#properties.restore() ??
      this.#data.restore() ??
      this.#modules.forget() ??
      this.#removeListeners() ??
      this.#descriptors.check();
    if (problem) return problem;
    this.#shared.resetProviders();
    performance.clearMarks();
    performance.clearMeasures();
    process.exitCode = undefined;
    process.umask(this.#umask);
    process.chdir(import.meta.dirname);
    if (process.title !== "pi") process.title = "pi";
    return process.memoryUsage.rss() > MAX_RESIDENT_BYTES ? "it has grown too large" : null;
  }

  #removeListeners() {
    for (const [emitter, before] of this.#listeners) {
      for (const [event, listeners] of listenersOf(emitter)) {
        const added = listeners.filter((listener) => !before.get(event)?.includes(listener));
        for (const listener of added) emitter.off(event, /** @type {any} */ (listener));
      }
      for (const [event, listeners] of before) {
        if (emitter.listenerCount(event) !== listeners.length) return `a listener of "${String(event)}" was removed`;
      }
    }
    return null;
  }
}

/** @param {NodeJS.EventEmitter} emitter */
function listenersOf(emitter) {
  return new Map(emitter.eventNames().map((event) => [event, emitter.rawListeners(event)]));
}

/**
 * Gives the process a session's own folder, variables and arguments.
 * @param {string} cwd
 * @param {Record<string, string>} env
 * @param {string[]} args What follows Node in `process.argv`.
 */
export function enter(cwd, env, args) {
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
  process.argv.splice(0, Infinity, process.execPath, ...args);
  process.chdir(cwd);
}
