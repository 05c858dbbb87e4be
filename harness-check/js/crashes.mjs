// Reports the exceptions that would end Pi, and keeps Pi running so that the check can go on.
import { executionAsyncResource } from "node:async_hooks";
import { describeThrown } from "./errors.mjs";
import { context, packageFrames, report } from "./sightings.mjs";

export class Crashes {
  /** The package's own listeners for uncaught exceptions. @type {WeakSet<Function>} */
  #catchers = new WeakSet();
  /** Set while timers fire early. */
  hurried = false;

  constructor() {
    context.around(process, "emit", (_process, emit, [event, value, origin]) => {
      if (event === "newListener" && value === "uncaughtException" && packageFrames().length > 0)
        this.#catchers.add(origin);
      if (event !== "uncaughtException" || this.#packageCatches()) return emit();
      report({
        kind: "uncaught",
        thrown: describeThrown(value),
        isHurried: this.hurried && origin === "unhandledRejection",
      });
      // An interval that throws would have ended Pi, so it must not be seen to keep Pi alive.
      const running = executionAsyncResource();
      if (origin === "uncaughtException" && "refresh" in running)
        clearInterval(/** @type {NodeJS.Timeout} */ (running));
      return true;
    });
  }

  /**
   * @param {unknown} error
   * @param {string[]} [timer] Where the timer that threw it was created, if it was fired early.
   */
  note(error, timer) {
    if (!this.#packageCatches()) report({ kind: "uncaught", thrown: describeThrown(error), timer, isHurried: false });
  }

  #packageCatches() {
    const listeners = process.listeners("uncaughtException");
    return listeners.length > 0 && listeners.every((listener) => this.#catchers.has(listener));
  }
}
