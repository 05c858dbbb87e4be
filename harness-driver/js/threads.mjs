// Installs plug-ins in the extensions' worker threads, and carries their facts to the main thread.

import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { BroadcastChannel, receiveMessageOnPort, threadId } from "node:worker_threads";
import { folders } from "./node/callers.mjs";
import { openLayer } from "./node/layer.mjs";
import { preload, preloadData } from "./node/workers.mjs";
import { updateImports } from "./node/wrap.mjs";

/** @typedef {import("./node/layer.mjs").Layer} Layer */
/** @typedef {import("./protocol.js").Config} Config */
/** @typedef {{ address: string, config: Config, folders: typeof folders, startedAt?: string }} Briefing */
/** @typedef {{ name: string, fact: unknown, replyTo?: string, id?: number }} Message */

/**
 * Has each worker that is not Pi's own install the plug-ins first.
 * @param {Layer} layer
 * @param {Briefing} briefing
 */
function brief(layer, briefing) {
  layer.aroundWorkers((call, start) => {
    if (layer.isPiCode(layer.directCaller())) return start();
    const stack = [...layer.callers().map(({ text }) => text()), briefing.startedAt ?? ""].join("\n");
    return preload(join(import.meta.dirname, "worker.mjs"), { ...briefing, startedAt: stack }, call, start);
  });
}

/** The main thread's end. */
export class Threads {
  #address = `pi-harness-${randomUUID()}`;
  /** Is opened with the first worker. @type {BroadcastChannel | undefined} */
  #inbox;
  #channel;
  #drain = () => this.drain();

  /**
   * @param {Layer} layer
   * @param {import("./channel.mjs").Channel} channel
   * @param {Config} config With only the plug-ins that workers get.
   */
  constructor(layer, channel, config) {
    this.#channel = channel;
    brief(layer, { address: this.#address, config, folders });
    layer.aroundWorkers((_call, start) => {
      if (this.#inbox) return start();
      this.#inbox = new BroadcastChannel(this.#address);
      this.#inbox.onmessage = ({ data }) => void this.#take(data);
      this.#inbox.unref();
      process.on("exit", this.#drain);
      return start();
    });
  }

  /** @param {Message} message */
  async #take({ name, fact, replyTo, id }) {
    if (replyTo === undefined) return this.#channel.send("plugIn", { name, fact });
    const answer = await this.#channel.ask("plugIn", { name, question: fact });
    const asker = new BroadcastChannel(replyTo);
    asker.postMessage({ id, answer });
    asker.close();
  }

  /** Passes on all that the workers have reported so far. */
  drain() {
    const next = () => this.#inbox && receiveMessageOnPort(/** @type {any} */ (this.#inbox));
    for (let one = next(); one; one = next()) void this.#take(one.message);
  }

  close() {
    process.off("exit", this.#drain);
    this.#inbox?.close();
  }
}

/** A worker's end, which runs before the worker's own code. */
export function installInThisWorker() {
  /** @type {Briefing} */
  const briefing = preloadData();
  const { address, config, startedAt = "" } = briefing;
  Object.assign(folders, briefing.folders);
  const { layer } = openLayer();
  const replyTo = `${address}-${threadId}`;
  const [outbox, inbox] = [new BroadcastChannel(address), new BroadcastChannel(replyTo)];
  // Every worker hears what the others tell the main thread.
  outbox.onmessage = () => {};
  /** @type {Map<number, (answer: unknown) => void>} */
  const questions = new Map();
  let asked = 0;
  inbox.onmessage = ({ data: { id, answer } }) => {
    questions.get(id)?.(answer);
    if (questions.delete(id) && questions.size === 0) inbox.unref();
  };
  outbox.unref();
  inbox.unref();
  for (const { name, module, settings } of config.plugIns) {
    createRequire(import.meta.url)(module).installInWorker({
      ...layer,
      config,
      settings,
      startedAt: layer.framesIn(startedAt),
      report: (/** @type {unknown} */ fact) => outbox.postMessage({ name, fact }),
      ask: (/** @type {unknown} */ fact) =>
        new Promise((resolve) => {
          questions.set(++asked, resolve);
          inbox.ref();
          outbox.postMessage({ name, fact, replyTo, id: asked });
        }),
    });
  }
  brief(layer, briefing);
  updateImports();
}
