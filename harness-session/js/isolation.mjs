// Gives each session what a fresh process would have, and says when that is no longer possible.
import { Modules } from "./modules.mjs";
import { Properties } from "./properties.mjs";

/** Modules that were imported cannot be freed, so a host is replaced before it reaches 400 MB. */
const MAX_RESIDENT_BYTES = 340e6;

/**
 * The modules that Pi lends to extensions.
 * @typedef {{ namespaces: object[], resetProviders: () => void }} Lent
 */

export class Isolation {
  #properties = new Properties();
  #modules;
  #lent;
  #umask = process.umask();
  /** @type {Map<NodeJS.EventEmitter, Map<string | symbol, Function[]>>} */
  #listeners = new Map(
    [process, process.stdin, process.stdout, process.stderr].map((emitter) => [emitter, listenersOf(emitter)]),
  );

  /**
   * Takes the present state as the clean one.
   * @param {string[]} ownFolders Whose modules are shared between sessions.
   * @param {Lent} lent
   */
  constructor(ownFolders, lent) {
    this.#lent = lent;
    this.#modules = new Modules(ownFolders, (name) => this.#properties.watchBuiltin(name));
    this.#properties.watchRuntime();
    for (const namespace of lent.namespaces) this.#properties.watchExports("Pi", namespace);
  }

  /**
   * @param {string} cwd
   * @param {Record<string, string>} env
   * @param {string[]} args What follows Node in `process.argv`.
   */
  enter(cwd, env, args) {
    for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
    for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
    process.argv.splice(1, Infinity, ...args);
    process.chdir(cwd);
  }

  /** @returns {Promise<string | null>} What could not be undone. */
  async leave() {
    const problem = this.#properties.restore() ?? this.#modules.forget() ?? this.#removeListeners();
    if (problem) return problem;
    this.#lent.resetProviders();
    performance.clearMarks();
    performance.clearMeasures();
    process.exitCode = undefined;
    process.umask(this.#umask);
    process.chdir(import.meta.dirname);
    if (process.title !== "pi") process.title = "pi";
    if (process.hasUncaughtExceptionCaptureCallback()) return "uncaught exceptions are being captured";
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
