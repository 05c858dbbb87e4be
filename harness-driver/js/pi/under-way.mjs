// Counts the prompts and operations under way. Pi looks idle during a part of each.

import { aroundMethod } from "../node/wrap.mjs";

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
    for (const name of methods) aroundMethod(target, name, (_target, call) => this.track(call));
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
