// Stops the time for the extensions, and leaves Pi's running. Each call is told apart by its caller.

import timers from "node:timers";
import { nextTurnOfTheLoop, now, sleep } from "../node/waiting.mjs";
import { LONGEST_MS, StoppedClock } from "./stopped-clock.mjs";
import { ToolsAtWork } from "./tools-at-work.mjs";

/** @typedef {import("./clock.generated.js").Messages} Messages */
/** @typedef {import("../plug-ins.mjs").Context<Messages>} Context */

// Kept from the start, since an extension may replace it.
const { setImmediate } = timers;

/** A longer chain of timers with no delay is taken for a loop, and is not waited out. */
const MOST_ROUNDS = 20;

/**
 * @param {Context} context
 * @returns {Promise<import("../plug-ins.mjs").PlugIn<Messages>>}
 */
export async function install(context) {
  const clock = new StoppedClock(await context.ask({}));
  const isExtensionCalling = () => context.isExtensionCode(context.directCaller());
  // A whole number, so that the difference between two readings is exact.
  const origin = clock.now - Math.ceil(now());
  context.aroundTime((dial) =>
    isExtensionCalling() ? { date: clock.now, uptime: clock.now - origin, origin }[dial] : undefined,
  );
  /** Whether an extension has set a timer that runs by itself, and must run before the clock moves. */
  let hasPutOff = false;
  context.aroundTimers((call, real) => {
    if (call.name === "clearTimeout" || call.name === "clearInterval") {
      const timer = clock.find(call.args[0]);
      return timer ? void timer.close() : real();
    }
    if (!isExtensionCalling()) return real();
    const made = onTheClock(clock, call);
    hasPutOff ||= made === undefined;
    return made ?? real();
  });
  const tools = new ToolsAtWork(context, clock);

  /** @param {Messages["command"]["waitsFor"]} waitsFor */
  async function catchUp(waitsFor) {
    let rounds = 0;
    do {
      if (hasPutOff) {
        hasPutOff = false;
        await sleep(0);
      }
      await (waitsFor === "runs" ? context.settleIfBusy() : context.catchUpIfBusy());
      if (waitsFor === "tools") await tools.untilTheyNeedTheClock();
    } while (hasPutOff && ++rounds < MOST_ROUNDS);
  }

  return {
    sessionStarts: (api) => tools.follow(api),
    async perform({ ms, waitsFor }) {
      const limit = clock.now + ms;
      let isThere = false;
      // A run that was under way before is the test's to wait for.
      await catchUp(waitsFor === "runs" ? "nothing" : waitsFor);
      for (;;) {
        // From the event loop, so that what it throws is as uncaught as in a real timer.
        setImmediate(() => clock.fireNext(limit, () => (isThere = true)));
        await nextTurnOfTheLoop();
        if (isThere) return context.report({ now: clock.now });
        await catchUp(waitsFor);
      }
    },
  };
}

/**
 * Sets a timer on the clock. It leaves to Node what is due at once, and the arguments that Node refuses.
 * @param {StoppedClock} clock
 * @param {import("../node/timers.mjs").TimerCall} call
 */
function onTheClock(clock, { name, form, args }) {
  const repeats = name === "setInterval";
  const delay = args[form === "callback" ? 1 : 0];
  if (name === "setImmediate" || !(repeats || (delay >= 1 && delay <= LONGEST_MS))) return undefined;
  if (form === "signal") return Number.isInteger(delay) ? clock.timeOut(delay) : undefined;
  if (form === "callback") {
    const [callback, , ...rest] = args;
    if (typeof callback !== "function") return undefined;
    /** @this {unknown} */
    function call() {
      callback.apply(this, rest);
    }
    return clock.set(call, delay, repeats);
  }
  const [value, options = {}] = name === "wait" ? [undefined, args[1]] : args.slice(1);
  if (!/^(number|undefined)$/.test(typeof delay) || !isUsable(options)) return undefined;
  return repeats ? clock.ticks(delay, value, options) : clock.sleep(delay, value, options);
}

/** @param {any} options Those of `node:timers/promises`. */
function isUsable(options) {
  if (typeof options !== "object" || options === null) return false;
  const { signal, ref = true } = options;
  return typeof ref === "boolean" && (signal === undefined || signal?.aborted === false);
}
