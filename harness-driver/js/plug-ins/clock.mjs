// Stops the time for the extensions, and leaves Pi's running. Each call is told apart by its caller.

import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { promisify } from "node:util";
import { directCaller, extensionCallers, isExtensionCode } from "../node/callers.mjs";
import { announce, describeTimer } from "../node/creations.mjs";
import { nextTurnOfTheLoop } from "../pi/work.mjs";

/** @typedef {import("./clock.generated.js").Messages} Messages */
/** @typedef {import("../plug-ins.mjs").Context<Messages>} Context */

/** Node fires a longer timer at once. */
const LONGEST_MS = 2 ** 31 - 1;
/** Above any id of Node's own. */
let lastId = 2 ** 40;

/** Has the methods of Node's `Timeout`. */
class Timer {
  id = ++lastId;
  dueAt = 0;
  #isReferenced = true;
  #clock;

  /**
   * @param {Clock} clock
   * @param {() => unknown} callback
   * @param {number} ms
   * @param {boolean} repeats
   */
  constructor(clock, callback, ms, repeats) {
    this.#clock = clock;
    this.callback = callback;
    this.ms = ms;
    this.repeats = repeats;
    this.refresh();
  }

  refresh() {
    this.dueAt = this.#clock.now + this.ms;
    this.close().#clock.pending.set(this.id, this);
    return this;
  }

  close() {
    this.#clock.pending.delete(this.id);
    return this;
  }

  ref() {
    this.#isReferenced = true;
    return this;
  }

  unref() {
    this.#isReferenced = false;
    return this;
  }

  hasRef() {
    return this.#isReferenced;
  }

  [Symbol.toPrimitive]() {
    return this.id;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

class Clock {
  /** In the order in which they were set. @type {Map<number, Timer>} */
  pending = new Map();

  /** @param {number} now */
  constructor(now) {
    this.now = now;
  }

  /**
   * @param {() => unknown} callback
   * @param {unknown} delay
   * @param {boolean} repeats
   */
  set(callback, delay, repeats = false) {
    const timer = new Timer(this, callback, Math.max(1, Math.trunc(Number(delay)) || 0), repeats);
    const isLive = () => this.pending.has(timer.id);
    announce({
      kind: "timer",
      what: describeTimer(repeats, timer.ms),
      places: extensionCallers(),
      isLive,
      stop: () => timer.close(),
    });
    return timer;
  }

  /**
   * Moves on to the next timer that is due by `limit`, and gives it.
   * @param {number} limit
   */
  next(limit) {
    /** @type {Timer | undefined} */
    let first;
    for (const timer of this.pending.values())
      if (timer.dueAt <= limit && timer.dueAt < (first?.dueAt ?? Infinity)) first = timer;
    this.now = first?.dueAt ?? limit;
    return first?.repeats ? first.refresh() : first?.close();
  }

  /**
   * @param {unknown} delay
   * @param {unknown} [value]
   * @param {{ signal?: AbortSignal }} [options]
   */
  sleep(delay, value, { signal } = {}) {
    return new Promise((resolve, reject) => {
      const timer = this.set(() => resolve(value), delay);
      const abort = () => {
        timer.close();
        reject(
          Object.assign(new Error("The operation was aborted", { cause: signal?.reason }), {
            name: "AbortError",
            code: "ABORT_ERR",
          }),
        );
      };
      if (signal?.aborted) abort();
      signal?.addEventListener("abort", abort, { once: true });
    });
  }

  /**
   * @param {unknown} delay
   * @param {unknown} [value]
   * @param {{ signal?: AbortSignal }} [options]
   */
  async *ticks(delay, value, options) {
    for (;;) yield await this.sleep(delay, value, options);
  }
}

const isExtensionCalling = () => isExtensionCode(directCaller());

/** A timer with no delay is due already. @param {unknown} delay */
const isLater = (delay) => Number(delay) >= 1 && Number(delay) <= LONGEST_MS;

/**
 * @param {Context} context
 * @returns {Promise<import("../plug-ins.mjs").PlugIn<Messages>>}
 */
export async function install(context) {
  const clock = new Clock(await context.ask({}));
  stopDate(clock, context);
  stopTimers(clock, context);
  syncBuiltinESMExports();
  return {
    async perform({ ms, waitsForRuns }) {
      const limit = clock.now + ms;
      for (let timer = clock.next(limit); timer; timer = clock.next(limit)) {
        // From the event loop, so that what it throws is as uncaught as in a real timer.
        timers.setImmediate(timer.callback);
        await nextTurnOfTheLoop();
        if (waitsForRuns) await context.settleIfBusy();
      }
      context.report({ now: clock.now });
    },
  };
}

/**
 * @param {Clock} clock
 * @param {Context} context
 */
function stopDate(clock, { replace }) {
  const Real = Date;
  const now = () => (isExtensionCalling() ? clock.now : Real.now());
  replace(
    globalThis,
    "Date",
    new Proxy(Real, {
      apply: () => new Real(now()).toString(),
      construct: (real, args, target) => Reflect.construct(real, args.length > 0 ? args : [now()], target),
      get: (real, name) => (name === "now" ? now : Reflect.get(real, name)),
    }),
  );
}

/**
 * @param {Clock} clock
 * @param {Context} context
 */
function stopTimers(clock, { replace }) {
  /** @type {(owner: any, name: string, applies: (...args: any[]) => boolean, instead: (...args: any[]) => unknown) => any} */
  const divert = (owner, name, applies, instead) => {
    const diverted = new Proxy(owner[name], {
      apply: (real, self, args) => (applies(...args) ? instead(...args) : Reflect.apply(real, self, args)),
      get: (real, key) => (key === promisify.custom && name === "setTimeout" ? timerPromises.setTimeout : real[key]),
    });
    replace(owner, name, diverted);
    if (owner === timers) replace(globalThis, name, diverted);
  };
  for (const [name, repeats] of /** @type {const} */ ([
    ["setTimeout", false],
    ["setInterval", true],
  ])) {
    divert(
      timers,
      name,
      (callback, delay) => typeof callback === "function" && (repeats || isLater(delay)) && isExtensionCalling(),
      (callback, delay, ...args) => {
        /** @type {Timer} */
        const timer = clock.set(() => callback.apply(timer, args), delay, repeats);
        return timer;
      },
    );
  }
  const find = (/** @type {unknown} */ timer) =>
    timer instanceof Timer ? timer : typeof timer === "object" ? undefined : clock.pending.get(Number(timer));
  for (const name of ["clearTimeout", "clearInterval"])
    divert(
      timers,
      name,
      (timer) => find(timer) !== undefined,
      (timer) => void find(timer)?.close(),
    );
  const waits = (/** @type {unknown} */ delay) => isLater(delay) && isExtensionCalling();
  divert(timerPromises, "setTimeout", waits, (delay, value, options) => clock.sleep(delay, value, options));
  divert(timerPromises, "setInterval", waits, (delay, value, options) => clock.ticks(delay, value, options));
  divert(AbortSignal, "timeout", waits, (delay) => {
    const controller = new AbortController();
    const timeOut = () =>
      controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    // It is no leak, since nobody could clear it.
    new Timer(clock, timeOut, delay, false);
    return controller.signal;
  });
}
