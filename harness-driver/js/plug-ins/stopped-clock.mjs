// A clock that moves only when it is told to, with timers that behave as Node's do.

import { AsyncLocalStorage } from "node:async_hooks";
import timerPromises from "node:timers/promises";
import { extensionCallers } from "../node/callers.mjs";
import { announce, describeTimer } from "../node/creations.mjs";

// Kept from the start, since an extension may replace it.
const { setTimeout: realSleep } = timerPromises;

/** Node takes a longer delay for 1 ms. */
export const LONGEST_MS = 2 ** 31 - 1;
/** Above any id of Node's own. */
let lastId = 2 ** 40;

/** @typedef {{ signal?: AbortSignal }} Options */

export class Timeout {
  #id = ++lastId;
  #clock;
  #callback;
  #ms;
  #repeats;
  #isReferenced = true;
  #isCleared = false;
  #inItsContext = AsyncLocalStorage.snapshot();

  /**
   * @param {StoppedClock} clock
   * @param {(this: Timeout) => unknown} callback
   * @param {number} ms
   * @param {boolean} repeats
   */
  constructor(clock, callback, ms, repeats) {
    this.#clock = clock;
    this.#callback = callback;
    this.#ms = ms;
    this.#repeats = repeats;
    this.refresh();
  }

  refresh() {
    if (this.#isCleared) return this;
    this.#clock.pending.delete(this.#id);
    this.#clock.pending.set(this.#id, { timer: this, dueAt: this.#clock.now + this.#ms, fire: () => this.#fire() });
    return this;
  }

  #fire() {
    if (this.#repeats) this.refresh();
    else this.#clock.pending.delete(this.#id);
    this.#inItsContext(() => this.#callback());
  }

  close() {
    this.#isCleared = true;
    this.#clock.pending.delete(this.#id);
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

  /** Libraries read it, since nothing public says whether a timer is over. */
  get _destroyed() {
    return !this.#clock.pending.has(this.#id);
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }

  [Symbol.dispose]() {
    this.close();
  }
}

export class StoppedClock {
  /** By their ids, in the order in which they were set. @type {Map<number, { timer: Timeout, dueAt: number, fire: () => void }>} */
  pending = new Map();

  /** @param {number} now */
  constructor(now) {
    this.now = now;
  }

  /**
   * @param {(this: Timeout) => unknown} callback
   * @param {unknown} delay
   * @param {boolean} repeats
   */
  set(callback, delay, repeats = false) {
    const given = /** @type {number} */ (delay) * 1;
    const timer = new Timeout(this, callback, given >= 1 && given <= LONGEST_MS ? Math.trunc(given) : 1, repeats);
    announce({
      kind: "timer",
      what: describeTimer(repeats, Math.trunc(given) || 1),
      places: extensionCallers(),
      isLive: () => !timer._destroyed,
      stop: () => timer.close(),
    });
    return timer;
  }

  /** @param {unknown} timer One of ours, its id, or anything else. */
  find(timer) {
    if (timer instanceof Timeout) return timer;
    return typeof timer === "number" || typeof timer === "string" ? this.pending.get(Number(timer))?.timer : undefined;
  }

  /**
   * Moves on to the next timer that is due by `limit` and fires it, or else to `limit`.
   * @param {number} limit
   * @param {() => void} onLimit
   */
  fireNext(limit, onLimit) {
    let first;
    for (const one of this.pending.values())
      if (one.dueAt <= limit && one.dueAt < (first?.dueAt ?? Infinity)) first = one;
    this.now = first?.dueAt ?? limit;
    if (first) first.fire();
    else onLimit();
  }

  /**
   * @param {number} delay
   * @param {unknown} value
   * @param {Options} options
   */
  sleep(delay, value, { signal } = {}) {
    return new Promise((resolve) => {
      const timer = this.set(() => {
        signal?.removeEventListener("abort", abort);
        resolve(value);
      }, delay);
      const abort = () => {
        timer.close();
        resolve(aborted(signal));
      };
      signal?.addEventListener("abort", abort, { once: true });
    });
  }

  /**
   * As in Node, the interval goes on while the consumer is busy, and the ticks that it missed follow at once.
   * @param {unknown} delay
   * @param {unknown} value
   * @param {Options} options
   */
  async *ticks(delay, value, { signal } = {}) {
    let [owed, wake] = [0, () => {}];
    const tick = () => {
      owed += 1;
      wake();
    };
    const timer = this.set(tick, delay, true);
    const abort = () => {
      timer.close();
      wake();
    };
    signal?.addEventListener("abort", abort, { once: true });
    try {
      while (!signal?.aborted) {
        if (owed === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
        for (; owed > 0; owed--) yield value;
      }
      await aborted(signal);
    } finally {
      timer.close();
      signal?.removeEventListener("abort", abort);
    }
  }

  /** @param {number} delay */
  timeOut(delay) {
    const controller = new AbortController();
    const abort = () => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    // It is no leak, since nobody could clear it.
    new Timeout(this, abort, delay, false);
    return controller.signal;
  }
}

/**
 * Rejects with Node's own error.
 * @param {AbortSignal | undefined} signal One that is aborted.
 */
const aborted = (signal) => realSleep(1, undefined, { signal });
