// Counts the prompts and operations under way. Pi looks idle during a part of each.

import { scheduler } from "node:timers/promises";
import { around } from "../node/wrap.mjs";

// Kept from the start, since an extension may replace them.
const { setTimeout: afterDueTimers } = globalThis;
const { getActiveResourcesInfo, uptime } = process;
export const now = performance.now.bind(performance);

/** Node's names for file operations under way. */
const FILE_OPERATION = /^(FSReq|FileHandleCloseReq|CloseReq)/;
/** An extension that keeps the disk busy for longer is working in the background. */
const FILE_PATIENCE_MS = 1000;

export class Work {
  #dialogsOpened;
  /**
   * Each piece can be waiting only for a dialog that was opened after it began, so it notes how many had been.
   * @type {Set<{ dialogs: number }>}
   */
  #pieces = new Set();
  /** @type {PromiseWithResolvers<void>} */
  #changed = Promise.withResolvers();
  /** How many pieces have begun. */
  begun = 0;

  /** @param {() => number} dialogsOpened */
  constructor(dialogsOpened) {
    this.#dialogsOpened = dialogsOpened;
  }

  /**
   * Does `work`, and keeps Pi from counting as settled meanwhile.
   * @template T
   * @param {() => T | Promise<T>} work
   * @returns {Promise<T>}
   */
  track(work) {
    const piece = { dialogs: this.#dialogsOpened() };
    this.begun += 1;
    const result = Promise.resolve(work());
    this.#pieces.add(piece);
    return result.finally(() => {
      this.#pieces.delete(piece);
      this.announceChange();
    });
  }

  /**
   * Tracks each call of these methods.
   * @param {any} target
   * @param {string[]} methods
   */
  trackCalls(target, methods) {
    for (const name of methods) around(target, name, (_target, call) => this.track(call));
  }

  /** @param {number} dialog The number of the newest dialog that waits for keys, or 0. */
  goesOnDespite(dialog) {
    return [...this.#pieces].some(({ dialogs }) => dialogs >= dialog);
  }

  announceChange() {
    this.#changed.resolve();
    this.#changed = Promise.withResolvers();
  }

  nextChange() {
    return this.#changed.promise;
  }
}

/** No library of fake timers replaces this one, or `uptime`. */
export const nextTurnOfTheLoop = scheduler.yield.bind(scheduler);

/** @type {(ms: number) => Promise<unknown>} */
export let sleep = (ms) => new Promise((resolve) => afterDueTimers(resolve, ms));

/** For a process whose timers may be fake already. */
export function avoidTimers() {
  sleep = async (ms) => {
    const end = uptime() + Math.max(ms, 1) / 1000;
    while (uptime() < end) await nextTurnOfTheLoop();
    await nextTurnOfTheLoop();
  };
}

/** Waits for what a handler did not: `setTimeout(…, 0)` and writes to files would be in time on some runs only. */
export async function whatWasPutOff() {
  await sleep(0);
  const deadline = uptime() + FILE_PATIENCE_MS / 1000;
  while (isDiskBusy() && uptime() < deadline) await sleep(0);
}

export const isDiskBusy = () => getActiveResourcesInfo().some((name) => FILE_OPERATION.test(name));
