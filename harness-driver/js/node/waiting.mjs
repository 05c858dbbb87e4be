// Waits in real time, whatever has been done to the timers.

import { scheduler } from "node:timers/promises";

// Kept from the start, since an extension may replace them.
const { setTimeout: afterDueTimers } = globalThis;
const { getActiveResourcesInfo, uptime } = process;
export const now = performance.now.bind(performance);

/** Node's names for file operations under way. */
const FILE_OPERATION = /^(FSReq|FileHandleCloseReq|CloseReq)/;
/** An extension that keeps the disk busy for longer is working in the background. */
const FILE_PATIENCE_MS = 1000;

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
