// Wraps each tool, command, shortcut and handler of the package, and reports when it runs and what it throws.
import { AsyncLocalStorage } from "node:async_hooks";
import { describeThrown } from "./errors.mjs";
import { context, isThePackages, report } from "./sightings.mjs";

/** @typedef {import("./probe.generated.js").Part} Part */
/** @typedef {import("@earendil-works/pi-coding-agent").Extension} Extension */
/** @typedef {{ part: Part, number: number, args: any[] }} Call */
/** @typedef {(call: Call, result: Promise<unknown>) => Promise<unknown>} Supervisor Waits for a call in its own way. */

/** The call of a part that the present code belongs to. @type {AsyncLocalStorage<Call>} */
export const currentCall = new AsyncLocalStorage();

export class Parts {
  /** Each wrapper's original. @type {WeakMap<Function, Function>} */
  #originals = new WeakMap();
  /** @type {WeakSet<object>} */
  #watched = new WeakSet();
  /** @type {Set<string>} */
  #registered = new Set();
  #calls = 0;
  #supervise;
  #onTool;

  /**
   * @param {(definition: import("@earendil-works/pi-coding-agent").ToolDefinition) => void} onTool Sees it unwrapped.
   * @param {Supervisor} [supervise]
   */
  constructor(onTool, supervise) {
    this.#onTool = onTool;
    this.#supervise = supervise;
    const { DefaultResourceLoader, ExtensionRunner } = context.pi;
    /** @type {Extension[]} */
    let latest = [];
    context.around(DefaultResourceLoader.prototype, "getExtensions", (_loader, get) => {
      const loaded = get();
      const own = loaded.extensions.filter((/** @type {Extension} */ { path }) => isThePackages(path));
      if (own.length > 0) latest = own;
      for (const extension of own) this.#watch(extension);
      return loaded;
    });
    // A package may register a part at any time, and Pi asks for these before it uses one.
    for (const name of /** @type {const} */ (["getAllRegisteredTools", "getCommand", "getShortcuts"])) {
      context.around(ExtensionRunner.prototype, name, (_runner, get) => {
        for (const extension of latest) this.#watch(extension);
        return get();
      });
    }
  }

  /** @param {Extension} extension */
  #watch({ path, tools, commands, shortcuts, handlers }) {
    for (const [name, { definition }] of tools) {
      if (!this.#watched.has(definition)) this.#onTool(definition);
      this.#wrapIn(definition, "execute", { role: "tool", name });
    }
    for (const [name, command] of commands) this.#wrapIn(command, "handler", { role: "command", name });
    for (const [name, shortcut] of shortcuts) this.#wrapIn(shortcut, "handler", { role: "shortcut", name });
    if (this.#watched.has(handlers)) return;
    this.#watched.add(handlers);
    const get = handlers.get.bind(handlers);
    handlers.get = (event) => this.#wrapHandlers(get(event), event, path);
    for (const event of handlers.keys()) handlers.get(event);
  }

  /**
   * @param {any} owner
   * @param {string} key
   * @param {Part} part
   */
  #wrapIn(owner, key, part) {
    if (this.#watched.has(owner) || typeof owner[key] !== "function") return;
    this.#watched.add(owner);
    Reflect.set(owner, key, this.#wrap(owner[key], part));
  }

  /**
   * @param {any[] | undefined} list
   * @param {string} event
   * @param {string} path
   */
  #wrapHandlers(list, event, path) {
    for (const [index, handler] of list?.entries() ?? []) {
      if (!list || this.#originals.has(handler)) continue;
      const seen = event === "session_before_compact" ? noteCompactionAnswer(handler, path) : handler;
      list[index] = this.#wrap(seen, { role: "handler", name: event });
      this.#originals.set(list[index], handler);
      // This is how Pi finds a handler that the package takes back.
      list.indexOf = (wanted) => list.findIndex((one) => (this.#originals.get(one) ?? one) === wanted);
    }
    return list;
  }

  /**
   * @param {Function} original
   * @param {Part} part
   */
  #wrap(original, part) {
    const key = `${part.role} ${part.name}`;
    if (!this.#registered.has(key)) report({ kind: "registered", part });
    this.#registered.add(key);
    const rethrow = (/** @type {unknown} */ error) => {
      report({ kind: "threw", part, thrown: describeThrown(error) });
      throw error;
    };
    const apply = (/** @type {Function} */ _original, /** @type {unknown} */ self, /** @type {any[]} */ args) => {
      report({ kind: "ran", part });
      const call = { part, number: ++this.#calls, args };
      try {
        const result = currentCall.run(call, () => Reflect.apply(original, self, args));
        if (part.role !== "tool" && !(result instanceof Promise)) return result;
        const watched = Promise.resolve(result).catch(rethrow);
        return this.#supervise?.(call, watched) ?? watched;
      } catch (error) {
        return rethrow(error);
      }
    };
    return new Proxy(original, { apply });
  }
}

/** @type {(handler: Function, path: string) => Function} */
const noteCompactionAnswer =
  (handler, path) =>
  async (/** @type {unknown[]} */ ...args) => {
    const answer = await handler(...args);
    if (answer) report({ kind: "compactionAnswer", path, keys: Object.keys(answer).filter((key) => answer[key]) });
    return answer;
  };
