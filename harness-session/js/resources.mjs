// Clears a session's timers, and notices anything else that could still run its code.
import asyncHooks from "node:async_hooks";
import fs from "node:fs";
import module, { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { getCallSites } from "node:util";

// Kept from the start, so that our own waiting is neither tracked nor faked.
const { setTimeout: wait, setImmediate: afterThisTick, clearTimeout } = timers;

/** How many milliseconds a socket or a file operation gets to finish by itself. */
const GRACE_MS = 25;

/**
 * Has `note` told of each call of a function, and of its result.
 * @param {object} owner
 * @param {string} name
 * @param {(result: any, self: any) => void} note
 */
function observe(owner, name, note) {
  const apply = (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) => {
    const result = Reflect.apply(target, self, args);
    note(result, self);
    return result;
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), { apply }));
}

export class Resources {
  /** @type {NodeJS.Timeout[]} */
  #timers = [];
  /** What Node does not list as active once it is unreferenced. @type {[string, () => boolean][]} */
  #others = [];
  /** @type {string[]} */
  #idle = [];

  track() {
    /** @type {(what: string, isLive?: () => boolean) => void} */
    const add = (what, isLive = () => true) => void this.#others.push([what, isLive]);
    /** @type {(what: string, onEnd: (end: () => void) => void) => void} */
    const addUntil = (what, onEnd) => {
      let live = true;
      onEnd(() => (live = false));
      add(what, () => live);
    };
    for (const name of /** @type {const} */ (["setTimeout", "setInterval"])) {
      observe(timers, name, (timer) => {
        // Node's own `fetch` keeps one timer for the life of the process.
        if (!getCallSites(3, { sourceMap: false })[2]?.scriptName.startsWith("node:internal/deps"))
          this.#timers.push(timer);
      });
      Reflect.set(globalThis, name, timers[name]);
    }
    observe(timerPromises, "setTimeout", (promise) => addUntil("a timer promise", (end) => promise.then(end, end)));
    observe(timerPromises, "setInterval", () => add("an interval iterator"));
    observe(fs, "watch", (watcher) => addUntil("a file watcher", (end) => watcher.once("close", end)));
    observe(fs, "watchFile", (watcher) => add("a file watcher", () => watcher.listenerCount("change") > 0));
    observe(fs.promises, "watch", () => add("a file watcher"));
    observe(net.Server.prototype, "unref", (server) => add("a server", () => server.listening));
    observe(net.Socket.prototype, "unref", (socket) => add("a socket", () => !socket.destroyed));
    observe(asyncHooks, "createHook", () => add("an async hook"));
    observe(module, "register", () => add("a module hook"));
    observe(module, "registerHooks", () => add("a module hook"));
    observe(process, "dlopen", () => add("a native addon"));
    process.on("worker", (worker) => add("a worker", () => worker.threadId !== -1));
    syncBuiltinESMExports();
    this.#idle = process.getActiveResourcesInfo().filter((name) => name === "PipeWrap");
  }

  /** @returns {Promise<string | null>} What is still alive. */
  async release() {
    for (let waited = 0; ; waited++) {
      for (const timer of this.#timers.splice(0)) clearTimeout(timer);
      // A chain of promises may be between two file operations, and a timer is listed until its turn is over.
      await new Promise(afterThisTick);
      const alive = this.#timers.length > 0 ? "a timer" : this.#alive();
      if (alive === undefined) return null;
      if (waited > GRACE_MS) return `${alive} was left behind`;
      if (waited > 0) await new Promise((resolve) => wait(resolve, 1));
    }
  }

  #alive() {
    this.#others = this.#others.filter(([, isLive]) => isLive());
    const active = process.getActiveResourcesInfo();
    const extra =
      active.length > this.#idle.length ? (active.find((name) => name !== "PipeWrap") ?? "a pipe") : undefined;
    return this.#others[0]?.[0] ?? extra;
  }
}
