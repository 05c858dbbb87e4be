// Follows timers, sockets, watchers and child processes from their creation.
import { createHook, executionAsyncResource } from "node:async_hooks";
import { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { currentStack, packageFrames, report, settings } from "./report.mjs";

/**
 * Node has no public way to read or fire a timer. These members are the same in every supported Node.
 * @typedef {NodeJS.Timeout & {
 *   _onTimeout: Function, _timerArgs?: unknown[], _repeat: number | null, _idleTimeout: number, _destroyed: boolean
 * }} Timer
 */
/**
 * @typedef {object} Handle
 * @property {string} type
 * @property {WeakRef<any>} resource
 * @property {string[]} frames
 * @property {boolean} isOwnTimer Whether the package set it, rather than Node or Pi on its behalf.
 * @property {number} createdAt
 */

/** How long after shutdown something that repeats or listens may keep Pi alive. */
const REPEATING_MS = 1500;
/** The same for something that may be finishing its work. */
const WORKING_MS = 5000;
/** A one-shot timer that is due by then only delays the exit. */
const SOON_MS = 10_000;
/** How long a timer that was fired early gets to finish what it awaits. */
const CALLBACK_MS = 1000;

/** Node's names for what can keep it alive, with ours and our patience. @type {Record<string, [string, number] | undefined>} */
const KINDS = {
  Timeout: ["a timer", REPEATING_MS],
  TCPSERVERWRAP: ["a listening server", REPEATING_MS],
  PIPESERVERWRAP: ["a listening server", REPEATING_MS],
  FSEVENTWRAP: ["a file watcher", REPEATING_MS],
  STATWATCHER: ["a file watcher", REPEATING_MS],
  UDPWRAP: ["a UDP socket", REPEATING_MS],
  PROCESSWRAP: ["a child process", WORKING_MS],
  TCPWRAP: ["a socket", WORKING_MS],
  PIPEWRAP: ["a pipe", WORKING_MS],
  WORKER: ["a worker thread", WORKING_MS],
  MESSAGEPORT: ["a message port", WORKING_MS],
};

/** What Node goes through between a call such as `listen` and the handle's creation. */
const DETOURS = ["TickObject", "GETADDRINFOREQWRAP"];

/** The frames between a call of `setTimeout` and our hook. */
const PLUMBING = /node:(internal\/)?(timers|async_hooks)|\(<anonymous>\)|\/(handles|report)\.mjs:/;

export class Handles {
  /** @type {Map<number, Handle>} */
  #live = new Map();
  /** @type {WeakMap<object, string[]>} */
  #origins = new WeakMap();
  #crashes;
  #sessionEndedAt = 0;

  /** @param {import("./crashes.mjs").Crashes} crashes */
  constructor(crashes) {
    this.#crashes = crashes;
    createHook({
      init: (id, type, _trigger, resource) => {
        if (KINDS[type]) this.#add(id, type, resource);
        else if (settings.mode === "print" && DETOURS.includes(type)) this.#trace(resource, currentStack());
      },
      destroy: (id) => void this.#live.delete(id),
    }).enable();
    const { prototype } = ChildProcess;
    Reflect.set(
      prototype,
      "spawn",
      new Proxy(Reflect.get(prototype, "spawn"), {
        apply(spawn, /** @type {ChildProcess} */ child, args) {
          const result = Reflect.apply(spawn, child, args);
          if (child.pid) report("spawned", { pid: child.pid, frames: packageFrames() });
          return result;
        },
      }),
    );
  }

  /**
   * @param {number} id
   * @param {string} type
   * @param {object} resource
   */
  #add(id, type, resource) {
    const stack = currentStack();
    const frames = this.#trace(resource, stack);
    const caller = stack
      .split("\n")
      .slice(1)
      .find((line) => !PLUMBING.test(line));
    const isOwnTimer = type === "Timeout" && caller?.includes(settings.modules) === true;
    this.#live.set(id, { type, resource: new WeakRef(resource), frames, isOwnTimer, createdAt: performance.now() });
  }

  /**
   * Where in the package a resource comes from: its own stack, or else that of what is running.
   * @param {object} resource
   * @param {string} stack
   */
  #trace(resource, stack) {
    const own = packageFrames(stack);
    const frames = own.length > 0 ? own : (this.#origins.get(executionAsyncResource()) ?? []);
    this.#origins.set(resource, frames);
    return frames;
  }

  sessionEnds() {
    this.#sessionEndedAt = performance.now();
  }

  /** Fires, once, each timer that the package set in a session that has since been replaced. */
  async fireOldTimers() {
    const old = [...this.#live.values()].filter(
      (handle) => handle.isOwnTimer && handle.createdAt < this.#sessionEndedAt,
    );
    this.#crashes.hurried = true;
    const firing = old.map(async ({ resource, frames }) => {
      /** @type {Timer | undefined} */
      const timer = resource.deref();
      if (!timer || timer._destroyed) return;
      const { _onTimeout: callback, _timerArgs: args = [] } = timer;
      if (!timer._repeat) clearTimeout(timer);
      try {
        await callback.apply(timer, args);
      } catch (error) {
        this.#crashes.note(error, frames);
      }
    });
    await Promise.race([Promise.all(firing), sleep(CALLBACK_MS, undefined, { ref: false })]);
    // Node reports unhandled rejections between turns of its event loop.
    await new Promise(setImmediate);
    this.#crashes.hurried = false;
  }

  /** Called once Pi has shut down. If Node does not exit by itself, reports why and ends it. */
  awaitExit() {
    const start = performance.now();
    let quietSince = start;
    const look = () => {
      const now = performance.now();
      const holders = [...this.#live.values()].filter(keepsNodeAlive);
      const isDueSoon = (/** @type {Handle} */ handle) => handle.createdAt <= start && dueAt(handle) <= start + SOON_MS;
      // A timer that is due soon may be the one that stops the rest.
      if (holders.some(isDueSoon) && now < start + SOON_MS + REPEATING_MS) quietSince = now;
      const patience = holders.map(({ type }) => KINDS[type]?.[1] ?? 0);
      if (now - quietSince < (holders.length > 0 ? Math.max(...patience) : WORKING_MS)) return;
      const handles = holders.map((handle) => ({ what: describe(handle), frames: handle.frames }));
      const unknown = { what: `something among ${process.getActiveResourcesInfo().join(", ")}`, frames: [] };
      for (const handle of handles.length > 0 ? handles : [unknown]) report("keptAlive", handle);
      process.exit();
    };
    setInterval(look, 50).unref();
  }
}

/** @param {Handle} handle */
function keepsNodeAlive({ type, resource, frames }) {
  const handle = resource.deref();
  if (type === "Timeout") return handle?._destroyed === false && handle.hasRef();
  // An idle pipe or port, such as a standard stream, is referenced and yet holds nothing up.
  if ((type === "PIPEWRAP" || type === "TCPWRAP") && handle?.reading === false) return false;
  if (type === "PIPEWRAP" && !(handle?.fd > 2 && frames.length > 0)) return false;
  return handle?.hasRef?.() === true;
}

/**
 * When a one-shot timer fires; never for anything else.
 * @param {Handle} handle
 */
function dueAt({ type, resource, createdAt }) {
  /** @type {Timer | undefined} */
  const timer = type === "Timeout" ? resource.deref() : undefined;
  return timer && !timer._repeat ? createdAt + timer._idleTimeout : Infinity;
}

/** @param {Handle} handle */
function describe({ type, resource }) {
  if (type !== "Timeout") return KINDS[type]?.[0];
  /** @type {Timer} */
  const timer = resource.deref();
  return `${timer._repeat ? "an interval" : "a timer"} of ${Math.round(timer._idleTimeout)} ms`;
}
