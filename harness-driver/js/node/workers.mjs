// The one place that wraps the start of a worker thread, which has built-in modules of its own.

import threads from "node:worker_threads";
import { around } from "./wrap.mjs";

/**
 * @param {(call: { args: any[] }, proceed: () => threads.Worker) => unknown} subscriber
 *   `args` are those of `new Worker`, and may be changed.
 */
export const aroundWorkers = (subscriber) =>
  around(threads, "Worker", (_threads, start, args) => subscriber({ args }, start), [
    [threads.Worker.prototype, "constructor"],
  ]);

// Kept from the start, since a host takes a call of the module's own for an extension's.
const { setEnvironmentData } = threads;

const KEY = "pi-harness.preload";

/**
 * Starts a worker so that it runs `module` before its own code.
 * @param {string} module
 * @param {unknown} data What `preloadData` gives there.
 * @param {{ args: any[] }} call
 * @param {() => threads.Worker} start
 */
export function preload(module, data, { args }, start) {
  const execArgv = args[1]?.execArgv ?? process.execArgv;
  // Node refuses it in its own words.
  if (!Array.isArray(execArgv)) return start();
  args[1] = { ...args[1], execArgv: ["--require", module, ...execArgv] };
  setEnvironmentData(KEY, { data, execArgv });
  try {
    return start();
  } finally {
    setEnvironmentData(KEY, undefined);
  }
}

/** In a module that `preload` named. It also hides from the worker that it was preloaded. */
export function preloadData() {
  const { data, execArgv } = /** @type {any} */ (threads.getEnvironmentData(KEY));
  process.execArgv = execArgv;
  return data;
}
