// Sees timers, child processes and handles being made.

import asyncHooks from "node:async_hooks";
import { ChildProcess } from "node:child_process";
import dgram from "node:dgram";
import net from "node:net";
import timers from "node:timers";
import { Worker } from "node:worker_threads";
import { directCaller, extensionCallers, isExtensionCode, isPiCode } from "./callers.mjs";
import { aroundFiles } from "./files.mjs";
import { aroundHooks } from "./modules.mjs";
import { aroundNativeCode, aroundPrograms } from "./programs.mjs";
import { aroundConnections, aroundDatagrams, aroundServers } from "./sockets.mjs";
import { aroundTimers } from "./timers.mjs";
import { around, updateImports } from "./wrap.mjs";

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
 * @property {object} [target] The socket, server, watcher or worker.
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
  aroundTimers(announcing(timer));
  trackHandles();
  updateImports();
}

/**
 * A subscriber that announces what `describe` makes of each call.
 * @template Call
 * @param {(call: Call, result: any) => Creation | false | undefined} describe
 * @returns {(call: Call, proceed: () => any) => unknown}
 */
const announcing = (describe) => (call, proceed) => {
  const result = proceed();
  const creation = listeners.size > 0 && describe(call, result);
  if (creation) announce(creation);
  return result;
};

/**
 * @param {boolean} repeats
 * @param {number} ms
 */
export const describeTimer = (repeats, ms) => `${repeats ? "an interval" : "a timer"} of ${Math.round(ms)} ms`;

/** @param {(end: () => void) => unknown} onEnd */
function liveUntil(onEnd) {
  let isLive = true;
  onEnd(() => {
    isLive = false;
  });
  return () => isLive;
}

/** Node has no public way to ask whether a timer is over. @param {any} timer */
const isPending = (timer) => !timer._destroyed;

/**
 * @param {import("./timers.mjs").TimerCall} call
 * @param {any} made
 * @returns {Creation | undefined}
 */
function timer({ name, form, args }, made) {
  if (form === "signal" || name.startsWith("clear")) return undefined;
  if (name === "setImmediate") {
    const kind = "timer";
    return form === "promise"
      ? { kind, what: "an immediate's promise", places: [], isLive: liveUntil((end) => made.then(end, end)) }
      : { kind, what: "an immediate", places: [], isLive: () => isPending(made), stop: () => clearImmediate(made) };
  }
  const repeats = name === "setInterval";
  const ms = Number(args[form === "promise" ? 0 : 1]) || 0;
  const common = /** @type {const} */ ({
    kind: "timer",
    what: describeTimer(repeats, ms),
    dueAt: repeats ? undefined : now() + ms,
  });
  if (form === "promise") {
    const options = args[name === "wait" ? 1 : 2];
    const isOpen = liveUntil((end) =>
      repeats ? around(made, "return", (_iterator, close) => end() ?? close()) : made.then(end, end),
    );
    const isLive = () => isOpen() && !options?.signal?.aborted;
    const places = extensionCallers(/^node:.*timers/);
    return { ...common, places, isLive, keepsNodeAlive: () => isLive() && options?.ref !== false };
  }
  const caller = directCaller();
  // Node's undici and Pi's each keep one timer for the life of the process, and would not set it again.
  if (caller.startsWith("node:internal/deps") || (isPiCode(caller) && args[0].name === "onTick")) return undefined;
  return {
    ...common,
    places: isExtensionCode(caller) ? extensionCallers() : [],
    isLive: () => isPending(made),
    stop: () => clearTimeout(made),
    keepsNodeAlive: () => isPending(made) && made.hasRef(),
    fire: () => args[0].apply(made, args.slice(2)),
  };
}

/** Node has no public way to ask a handle whether it is referenced. @type {WeakSet<object>} */
const unreferenced = new WeakSet();

/** @param {any} target A handle, or the prototype of some. */
function trackReferences(target) {
  for (const name of ["ref", "unref"]) {
    around(target, name, (self, proceed) => {
      unreferenced[name === "ref" ? "delete" : "add"](self);
      return proceed();
    });
  }
}

/**
 * @param {string} what
 * @param {object} target
 * @param {() => boolean} isLive
 * @param {string[]} places
 * @returns {Creation}
 */
function handle(what, target, isLive, places = extensionCallers()) {
  return { kind: "handle", what, target, isLive, places, keepsNodeAlive: () => isLive() && !unreferenced.has(target) };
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

  aroundPrograms(announcing(({ child }) => child && childProcess(child)));
  aroundFiles(
    announcing(({ operation, form, args: [, options] }, watcher) => {
      if (form === "promise") return fileWatcher(watcher, options, () => !options?.signal?.aborted);
      const isLive = operation === "watch" ? untilClosed(watcher) : () => watcher.listenerCount("change") > 0;
      return fileWatcher(watcher, options, isLive);
    }),
    ["watch", "watchFile", "promises.watch"],
  );
  aroundServers(announcing(({ server }) => handle("a listening server", server, () => server.listening)));
  aroundDatagrams(
    announcing(({ name, socket }) => name === "bind" && handle("a UDP socket", socket, untilClosed(socket))),
  );
  // A connection that an HTTP agent keeps for later is not the extension's to close.
  aroundConnections(announcing(({ socket }) => connection(socket, extensionCallers(/^node:.*(net|tls)/))));
  around(
    net.Socket.prototype,
    "unref",
    announcing((socket) => connection(socket, [])),
  );
  process.on("worker", (worker) =>
    announce({ ...handle("a worker thread", worker, () => worker.threadId !== -1, []), isWork: true }),
  );

  /** @type {(what: string) => () => Creation} */
  const forGood = (what) => () => ({ kind: "handle", what, places: [], isLive: () => true });
  around(asyncHooks, "createHook", announcing(forGood("an async hook")));
  aroundHooks(announcing(forGood("a module hook")));
  aroundNativeCode(announcing(forGood("a native addon")));
}
