// The seam for whatever watches or replaces something in Node.
import { syncBuiltinESMExports } from "node:module";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { addOwnFolder } from "./node/callers.mjs";
import { watchCreations } from "./node/creations.mjs";
import { around } from "./node/wrap.mjs";

/**
 * The generated types of one plug-in.
 * @typedef {{ settings: any, command: any, fact: any, answer: any }} Messages
 */
/**
 * What a plug-in is given.
 * @template {Messages} M
 * @typedef {object} Context
 * @property {typeof import("@earendil-works/pi-coding-agent")} pi
 * @property {import("./protocol.js").Config} config
 * @property {M["settings"]} settings
 * @property {(fact: M["fact"]) => void} report
 * @property {(fact: M["fact"]) => Promise<M["answer"]>} ask
 * @property {() => Promise<void>} settleIfBusy Waits until Pi has nothing to do, and costs nothing if it has not.
 * @property {(target: object, name: PropertyKey, value: unknown) => void} replace Is undone before `restore`.
 * @property {typeof watchCreations} watchCreations
 * @property {typeof around} around Is undone before `restore`.
 */
/**
 * What the `install` that a plug-in's module exports gives. `install` runs before the extensions load.
 * @template {Messages} M
 * @typedef {object} PlugIn
 * @property {(command: M["command"]) => unknown} [perform]
 * @property {(api: import("@earendil-works/pi-coding-agent").ExtensionAPI, ctx: import("@earendil-works/pi-coding-agent").ExtensionContext) => void} [sessionStarts]
 *   Called at each `session_start`, before the handlers of the extensions under test.
 * @property {() => unknown} [ready] Called each time a session has started.
 * @property {() => Promise<boolean>} [finishWork] Waits for what an entry began, and says whether there was any.
 * @property {() => Promise<boolean>} [beforeShutdown] Says whether it let any code run.
 * @property {() => unknown} [collect] Reports its last facts, once the extensions have shut down.
 * @property {() => unknown} [restore] Undoes `install`, in a process that will serve another run.
 */

/** Resolving a module again for each session would cost more than installing it. @type {Map<string, any>} */
const modules = new Map();

export class PlugIns {
  /** @type {Map<string, PlugIn<Messages>>} */
  #installed = new Map();
  /** @type {(() => void)[]} */
  #undo = [];

  /**
   * @param {Context<Messages>["pi"]} pi
   * @param {import("./channel.mjs").Channel} channel
   * @param {import("./protocol.js").Config} config
   * @param {() => Promise<void>} settleIfBusy
   */
  async install(pi, channel, config, settleIfBusy) {
    for (const { name, module, settings } of config.plugIns) {
      /** @type {{ install: (context: Context<Messages>) => PlugIn<Messages> | Promise<PlugIn<Messages>> }} */
      const { install } = modules.get(module) ?? (await import(pathToFileURL(module).href));
      if (!modules.has(module)) addOwnFolder(dirname(module));
      modules.set(module, { install });
      const plugIn = await install({
        pi,
        config,
        settings,
        settleIfBusy,
        watchCreations,
        report: (fact) => channel.send("plugIn", { name, fact }),
        ask: (question) => channel.ask("plugIn", { name, question }),
        replace: (target, key, value) => {
          this.#remember(target, key);
          Reflect.set(target, key, value);
        },
        around: (target, key, wrapper) => {
          this.#remember(target, key);
          around(target, key, wrapper);
        },
      });
      this.#installed.set(name, plugIn);
    }
  }

  /**
   * @param {object} target
   * @param {PropertyKey} key
   */
  #remember(target, key) {
    const [wasOwn, value] = [Object.hasOwn(target, key), Reflect.get(target, key)];
    this.#undo.unshift(() => (wasOwn ? Reflect.set(target, key, value) : Reflect.deleteProperty(target, key)));
  }

  /**
   * @param {string} name
   * @param {unknown} command
   */
  async perform(name, command) {
    const plugIn = this.#installed.get(name);
    if (!plugIn?.perform) throw new Error(`no plug-in called "${name}" takes commands`);
    await plugIn.perform(command);
  }

  /** @type {NonNullable<PlugIn<Messages>["sessionStarts"]>} */
  sessionStarts(api, ctx) {
    for (const plugIn of this.#installed.values()) plugIn.sessionStarts?.(api, ctx);
  }

  /**
   * Calls one hook of each plug-in, and says whether any gave true.
   * @param {"ready" | "finishWork" | "beforeShutdown" | "collect"} hook
   */
  async each(hook) {
    let any = false;
    for (const plugIn of this.#installed.values()) any = (await plugIn[hook]?.()) === true || any;
    return any;
  }

  async restore() {
    for (const undo of this.#undo) undo();
    if (this.#undo.splice(0).length > 0) syncBuiltinESMExports();
    for (const plugIn of [...this.#installed.values()].reverse()) await plugIn.restore?.();
  }
}
