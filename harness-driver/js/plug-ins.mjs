// The seam for whatever watches or replaces something in Node.
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { addOwnFolder } from "./node/callers.mjs";
import { openLayer } from "./node/layer.mjs";
import { isDiskBusy, whatWasPutOff } from "./node/waiting.mjs";
import { updateImports } from "./node/wrap.mjs";
import { Threads } from "./threads.mjs";

/**
 * The generated types of one plug-in.
 * @typedef {{ settings: any, command: any, fact: any, answer: any }} Messages
 */
/**
 * What a plug-in is given in any thread. What it subscribes to in the layer over Node is undone before `restore`.
 * @template {Messages} M
 * @typedef {import("./node/layer.mjs").Layer & {
 *   config: import("./protocol.js").Config,
 *   settings: M["settings"],
 *   report: (fact: M["fact"]) => void,
 *   ask: (fact: M["fact"]) => Promise<M["answer"]>,
 * }} ThreadContext
 */
/**
 * What `install` is given. `settleIfBusy` waits until Pi has nothing to do, and `catchUpIfBusy` only for the
 * files and requests under way. Both cost nothing if there is nothing to wait for. `ignoreBus` keeps the event
 * bus out of the record.
 * @template {Messages} M
 * @typedef {ThreadContext<M> & {
 *   pi: typeof import("@earendil-works/pi-coding-agent"),
 *   settleIfBusy: () => Promise<void>,
 *   catchUpIfBusy: () => Promise<void>,
 *   ignoreBus: () => void,
 * }} Context
 */
/**
 * What `installInWorker` is given. A module that exports it is also loaded in each of the extensions' worker threads,
 * where nothing waits for it. `startedAt` is the stack that started the worker.
 * @template {Messages} M
 * @typedef {ThreadContext<M> & { startedAt: import("./node/callers.mjs").Frame[] }} WorkerContext
 */
/**
 * What the `install` that a plug-in's module exports gives. `install` runs before the extensions load.
 * @template {Messages} M
 * @typedef {object} PlugIn
 * @property {(command: M["command"]) => unknown} [perform]
 * @property {(api: import("@earendil-works/pi-coding-agent").ExtensionAPI, ctx: import("@earendil-works/pi-coding-agent").ExtensionContext) => void} [sessionStarts]
 *   Called at each `session_start`, before the handlers of the extensions under test.
 * @property {() => unknown} [ready] Called each time a session has started.
 * @property {() => unknown} [look] Reports how things stand, each time before a test may read the record.
 * @property {() => Promise<boolean>} [finishWork] Waits for what an entry began, and says whether there was any.
 * @property {() => Promise<boolean>} [beforeShutdown] Says whether it let any code run.
 * @property {() => unknown} [collect] Reports its last facts, once the extensions have shut down.
 * @property {() => unknown} [restore] Undoes `install`, in a process that will serve another run.
 */

/** How many exchanges in a row an entry waits for. */
const MOST_ROUNDS = 20;

/** Resolving a module again for each session would cost more than installing it. @type {Map<string, any>} */
const modules = new Map();

export class PlugIns {
  /** @type {Map<string, PlugIn<Messages>>} */
  #installed = new Map();
  #node = openLayer();
  /** @type {Threads | undefined} */
  #threads;

  /**
   * @param {Context<Messages>["pi"]} pi
   * @param {import("./channel.mjs").Channel} channel
   * @param {import("./protocol.js").Config} config
   * @param {Pick<Context<Messages>, "settleIfBusy" | "ignoreBus">} ofTheRun
   */
  async install(pi, channel, config, ofTheRun) {
    const { layer } = this.#node;
    for (const { name, module, settings } of config.plugIns) {
      if (!modules.has(module)) {
        addOwnFolder(dirname(module));
        modules.set(module, await import(pathToFileURL(module).href));
      }
      /** @type {Context<Messages>} */
      const context = {
        ...layer,
        pi,
        config,
        settings,
        ...ofTheRun,
        catchUpIfBusy: () => this.catchUpIfBusy(),
        report: (fact) => channel.send("plugIn", { name, fact }),
        ask: (question) => channel.ask("plugIn", { name, question }),
      };
      this.#installed.set(name, await modules.get(module).install(context));
    }
    const plugIns = config.plugIns.filter(({ module }) => modules.get(module).installInWorker);
    if (plugIns.length > 0) this.#threads = new Threads(layer, channel, { ...config, plugIns });
    updateImports();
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

  look() {
    for (const plugIn of this.#installed.values()) plugIn.look?.();
    this.#threads?.drain();
  }

  /**
   * Calls one hook of each plug-in, and says whether any gave true.
   * @param {"ready" | "finishWork" | "beforeShutdown" | "collect"} hook
   */
  async each(hook) {
    let any = false;
    for (const plugIn of this.#installed.values()) any = (await plugIn[hook]?.()) === true || any;
    this.#threads?.drain();
    return any;
  }

  /** Waits for what handlers began and did not wait for. Something that polls is not waited out. */
  async catchUp() {
    let rounds = 0;
    do await whatWasPutOff();
    while (++rounds < MOST_ROUNDS && (await this.each("finishWork")));
  }

  async catchUpIfBusy() {
    if (isDiskBusy()) await whatWasPutOff();
    if (await this.each("finishWork")) await this.catchUp();
  }

  async restore() {
    this.#node.close();
    this.#threads?.close();
    for (const plugIn of [...this.#installed.values()].reverse()) await plugIn.restore?.();
  }
}
