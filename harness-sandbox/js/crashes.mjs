// Reports the exceptions that would end Pi, and keeps Pi running so that the check can go on.
import { executionAsyncResource } from "node:async_hooks";
import { packageFrames, report } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */

export class Crashes {
  /** @type {Context[]} */
  #contexts = [];
  /** The package's own listeners for uncaught exceptions. @type {WeakSet<Function>} */
  #catchers = new WeakSet();
  /** Set while timers fire early. A deadline among them rejects work that would have finished in time. */
  hurried = false;

  constructor() {
    process.on("newListener", (event, listener) => {
      if (event === "uncaughtException" && packageFrames().length > 0) this.#catchers.add(listener);
    });
    Reflect.set(
      process,
      "emit",
      new Proxy(process.emit, {
        apply: (emit, self, args) => {
          const [event, error, origin] = args;
          if (event !== "uncaughtException" || this.#packageCatches()) return Reflect.apply(emit, self, args);
          if (!(this.hurried && origin === "unhandledRejection") || this.#isStale(error)) this.note(error);
          // An interval that throws would have ended Pi, so it must not be seen to keep Pi alive.
          const running = executionAsyncResource();
          if (origin === "uncaughtException" && "refresh" in running)
            clearInterval(/** @type {NodeJS.Timeout} */ (running));
          return true;
        },
      }),
    );
  }

  /** @param {Context} ctx */
  remember(ctx) {
    this.#contexts.push(ctx);
  }

  /**
   * @param {unknown} error
   * @param {string[]} [timer] Where the timer that threw it was created, if it was fired early.
   */
  note(error, timer) {
    if (this.#packageCatches()) return;
    const frames = packageFrames(error instanceof Error ? String(error.stack) : "");
    report({ kind: "uncaught", error: String(error), stale: this.#isStale(error), frames, timer });
  }

  #packageCatches() {
    const listeners = process.listeners("uncaughtException");
    return listeners.length > 0 && listeners.every((listener) => this.#catchers.has(listener));
  }

  /**
   * Whether it is the error that our own old contexts give, whatever this Pi's wording.
   * @param {unknown} error
   */
  #isStale(error) {
    return this.#contexts.some((ctx) => {
      try {
        return !ctx.cwd;
      } catch (stale) {
        return stale instanceof Error && error instanceof Error && stale.message === error.message;
      }
    });
  }
}
