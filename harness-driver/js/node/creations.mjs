// The one place that sees timers, child processes and handles being made.

import asyncHooks from "node:async_hooks";
import { ChildProcess } from "node:child_process";
import dgram from "node:dgram";
import fs from "node:fs";
import module, { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { directCaller, extensionCallers, isExtensionCode } from "./callers.mjs";

/**
 * Something that can run code later.
 * @typedef {object} Creation
 * @property {"timer" | "process" | "handle"} kind
 * @property {string} what
 * @property {string[]} places Where in an extension it was made, innermost first. There is none if it is not an extension's.
 * @property {() => boolean} isLive
 * @property {() => void} [stop] Ends it, without running any code that listens to it.
 * @property {() => boolean} [keepsNodeAlive] A process can, by its pipes, after it has ended.
 * @property {boolean} [isWork] It may be doing something that ends by itself, unlike what repeats or listens.
 * @property {number} [dueAt] When a one-shot timer fires, on the clock of `performance.now`.
 * @property {() => unknown} [fire] Runs a timer's callback now.
 * @property {ChildProcess} [child]
 */

// Kept from the start, since an extension may replace them.
const { clearTimeout, clearImmediate } = timers;
const now = performance.now.bind(performance);

/** @type {Set<(creation: Creation) => void>} */
const listeners = new Set();
let isTracking = false;

/**
 * Tells `listener` of each creation, until the returned function is called.
 * @param {(creation: Creation) => void} listener
 */
export function watchCreations(listener) {
  startTracking();
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** @param {Creation} creation */
export function announce(creation) {
  for (const listener of listeners) listener(creation);
}

/** Wraps Node's functions, once for the process. */
export function startTracking() {
  if (isTracking) return;
  isTracking = true;
  trackTimers();
  trackHandles();
  syncBuiltinESMExports();
}

/**
 * Announces what `describe` makes of each call of a function.
 * @param {object} owner
 * @param {string} name
 * @param {(result: any, args: any[], self: any) => Creation | undefined} describe
 */
function observe(owner, name, describe) {
  const apply = (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) => {
    const result = Reflect.apply(target, self, args);
    const creation = listeners.size > 0 ? describe(result, args, self) : undefined;
    if (creation) announce(creation);
    return result;
  };
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), { apply }));
}

/**
 * @param {boolean} repeats
 * @param {number} ms
 */
export const describeTimer = (repeats, ms) => `${repeats ? "an interval" : "a timer"} of ${Math.round(ms)} ms`;

/** @param {(end: () => void) => unknown} onEnd */
function liveUntil(onEnd) {
  let isLive = true;
  onEnd(() => (isLive = false));
  return () => isLive;
}

function trackTimers() {
  // Node has no public way to ask whether a timer is over.
  const isPending = (/** @type {any} */ timer) => !timer._destroyed;
  for (const [name, repeats] of /** @type {const} */ ([
    ["setTimeout", false],
    ["setInterval", true],
  ])) {
    observe(timers, name, (timer, [callback, delay, ...args]) => {
      const [caller, ms] = [directCaller(), Number(delay) || 0];
      // Node's own `fetch` keeps one timer for the life of the process.
      if (caller.startsWith("node:internal/deps")) return undefined;
      return {
        kind: "timer",
        what: describeTimer(repeats, ms),
        places: isExtensionCode(caller) ? extensionCallers() : [],
        isLive: () => isPending(timer),
        stop: () => clearTimeout(timer),
        keepsNodeAlive: () => isPending(timer) && timer.hasRef(),
        dueAt: repeats ? undefined : now() + ms,
        fire: () => callback.apply(timer, args),
      };
    });
    Reflect.set(globalThis, name, timers[name]);
  }
  observe(timers, "setImmediate", (immediate) => ({
    kind: "timer",
    what: "an immediate",
    places: [],
    isLive: () => isPending(immediate),
    stop: () => clearImmediate(immediate),
  }));
  globalThis.setImmediate = timers.setImmediate;
  const places = () => extensionCallers(/^node:.*timers/);
  observe(timerPromises, "setTimeout", (promise, [delay, , options]) => {
    const isLive = liveUntil((end) => promise.then(end, end));
    return {
      kind: "timer",
      what: describeTimer(false, Number(delay) || 0),
      places: places(),
      isLive,
      keepsNodeAlive: () => isLive() && options?.ref !== false,
      dueAt: now() + (Number(delay) || 0),
    };
  });
  observe(timerPromises, "setImmediate", (promise) => ({
    kind: "timer",
    what: "an immediate's promise",
    places: [],
    isLive: liveUntil((end) => promise.then(end, end)),
  }));
  observe(timerPromises, "setInterval", (iterator, [delay, , options]) => {
    let isOpen = true;
    observe(iterator, "return", () => {
      isOpen = false;
      return undefined;
    });
    const isLive = () => isOpen && !options?.signal?.aborted;
    return {
      kind: "timer",
      what: describeTimer(true, Number(delay) || 0),
      places: places(),
      isLive,
      keepsNodeAlive: () => isLive() && options?.ref !== false,
    };
  });
}

/** Node has no public way to ask a handle whether it is referenced. @type {WeakSet<object>} */
const unreferenced = new WeakSet();

/** @param {object} target A handle, or the prototype of some. */
function trackReferences(target) {
  observe(target, "ref", (_result, _args, self) => void unreferenced.delete(self));
  observe(target, "unref", (_result, _args, self) => void unreferenced.add(self));
}

/**
 * @param {string} what
 * @param {object} target
 * @param {() => boolean} isLive
 * @param {string[]} places
 * @returns {Creation}
 */
function handle(what, target, isLive, places = extensionCallers()) {
  return { kind: "handle", what, isLive, places, keepsNodeAlive: () => isLive() && !unreferenced.has(target) };
}

/**
 * @param {object} watcher
 * @param {any} options
 * @param {() => boolean} isLive
 */
function fileWatcher(watcher, options, isLive) {
  if ("unref" in watcher) trackReferences(watcher);
  if (options?.persistent === false) unreferenced.add(watcher);
  return handle("a file watcher", watcher, isLive);
}

/**
 * @param {ChildProcess} child
 * @returns {Creation}
 */
function childProcess(child) {
  const isLive = () => child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const isRead = (/** @type {any} */ pipe) => pipe?.readable && pipe !== child.stdin && !unreferenced.has(pipe);
  const keepsNodeAlive = () => (isLive() && !unreferenced.has(child)) || child.stdio?.some(isRead) === true;
  const what = child.spawnargs.join(" ");
  return { kind: "process", what, places: extensionCallers(), isLive, keepsNodeAlive, isWork: true, child };
}

function trackHandles() {
  for (const { prototype } of [ChildProcess, net.Server, net.Socket, dgram.Socket, Worker]) trackReferences(prototype);
  /** @param {NodeJS.EventEmitter} emitter */
  const untilClosed = (emitter) => liveUntil((end) => emitter.once("close", end));
  /** @type {(socket: net.Socket, places: string[]) => Creation} */
  const connection = (socket, places) => ({
    ...handle("a socket", socket, () => !socket.destroyed, places),
    isWork: true,
  });

  observe(ChildProcess.prototype, "spawn", (_result, _args, child) => childProcess(child));
  observe(fs, "watch", (watcher, [, options]) => fileWatcher(watcher, options, untilClosed(watcher)));
  observe(fs, "watchFile", (watcher, [, options]) =>
    fileWatcher(watcher, options, () => watcher.listenerCount("change") > 0),
  );
  observe(fs.promises, "watch", (watcher, [, options]) =>
    fileWatcher(watcher, options, () => !options?.signal?.aborted),
  );
  observe(net.Server.prototype, "listen", (server) => handle("a listening server", server, () => server.listening));
  observe(dgram.Socket.prototype, "bind", (socket) => handle("a UDP socket", socket, untilClosed(socket)));
  // A connection that an HTTP agent keeps for later is not the extension's to close.
  observe(net.Socket.prototype, "connect", (socket) => connection(socket, extensionCallers(/^node:.*(net|tls)/)));
  observe(net.Socket.prototype, "unref", (socket) => connection(socket, []));
  process.on("worker", (worker) =>
    announce({ ...handle("a worker thread", worker, () => worker.threadId !== -1, []), isWork: true }),
  );

  /** @type {(what: string) => () => Creation} */
  const forGood = (what) => () => ({ kind: "handle", what, places: [], isLive: () => true });
  observe(asyncHooks, "createHook", forGood("an async hook"));
  observe(module, "register", forGood("a module hook"));
  observe(module, "registerHooks", forGood("a module hook"));
  observe(process, "dlopen", forGood("a native addon"));
}
