// The one place that wraps timers, and the ways to read the time.

import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { around, aroundGetter, together } from "./wrap.mjs";

/**
 * @typedef {object} TimerCall
 * @property {"setTimeout" | "setInterval" | "setImmediate" | "clearTimeout" | "clearInterval" | "wait" | "timeout"} name
 *   `wait` is that of `scheduler`, and `timeout` that of `AbortSignal`.
 * @property {"callback" | "promise" | "signal"} form
 * @property {any[]} args
 */

/** @param {(call: TimerCall, proceed: () => any) => unknown} subscriber */
export function aroundTimers(subscriber) {
  /** @type {[any, TimerCall["form"], TimerCall["name"][]][]} */
  const owners = [
    [timers, "callback", ["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval"]],
    [timerPromises, "promise", ["setTimeout", "setInterval", "setImmediate"]],
    [Object.getPrototypeOf(timerPromises.scheduler), "promise", ["wait"]],
    [AbortSignal, "signal", ["timeout"]],
  ];
  return together(
    owners.flatMap(([owner, form, names]) =>
      names.map((name) =>
        around(owner, name, (_self, proceed, args) => subscriber({ name, form, args }, proceed), [[globalThis, name]]),
      ),
    ),
  );
}

/**
 * `date` counts milliseconds since 1970, and `uptime` those since the process began, which was at the date `origin`.
 * @typedef {"date" | "uptime" | "origin"} Dial
 */

// Kept from the start, so that reading them does not come back here.
const RealDate = Date;
const { now: realDate } = Date;
const realUptime = performance.now.bind(performance);
/** What `hrtime` showed when the process began. */
const HRTIME_ORIGIN = process.hrtime.bigint() - BigInt(Math.round(realUptime() * 1e6));

/**
 * Takes each reading of the time, through `Date`, `Intl`, `Temporal`, `performance`, `hrtime` or `uptime`.
 * @param {(dial: Dial, real: () => number) => number | undefined} subscriber Gives nothing to leave the reading alone.
 */
export function aroundTime(subscriber) {
  const date = () => subscriber("date", realDate);
  const uptime = () => subscriber("uptime", realUptime);
  /** @type {<T>(ms: number | undefined, shape: (ms: number) => T) => T | undefined} */
  const as = (ms, shape) => (ms === undefined ? undefined : shape(ms));
  const nanoseconds = () => as(uptime(), (ms) => HRTIME_ORIGIN + BigInt(Math.round(ms * 1e6)));
  /** @type {(ns: bigint, since?: [number, number]) => number[]} */
  const asPair = (ns, [seconds, rest] = [0, 0]) => {
    const passed = ns - BigInt(seconds) * 1_000_000_000n - BigInt(rest);
    return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)];
  };
  return together([
    around(RealDate, "now", (_date, real) => date() ?? real()),
    around(
      globalThis,
      "Date",
      (_global, real, args, isNew) => {
        const now = isNew && args.length > 0 ? undefined : date();
        if (now !== undefined && !isNew) return new RealDate(now).toString();
        if (now !== undefined) args[0] = now;
        return real();
      },
      [[RealDate.prototype, "constructor"]],
    ),
    around(performance, "now", (_performance, real) => uptime() ?? real()),
    aroundGetter(
      Object.getPrototypeOf(performance),
      "timeOrigin",
      (_self, real) => subscriber("origin", real) ?? real(),
    ),
    around(process, "uptime", (_process, real) => as(uptime(), (ms) => ms / 1000) ?? real()),
    around(process.hrtime, "bigint", (_hrtime, real) => nanoseconds() ?? real()),
    around(process, "hrtime", (_process, real, [since]) => {
      const [reading, ns] = [real(), nanoseconds()];
      return ns === undefined ? reading : asPair(ns, since);
    }),
    ...aroundMarks(uptime),
    ...aroundFormats(date),
    ...aroundTemporal(date),
  ]);
}

/**
 * A mark with no time, and a measure with no end, take the present one.
 * @param {() => number | undefined} uptime
 */
function aroundMarks(uptime) {
  return [
    around(performance, "mark", (_performance, real, args) => {
      const startTime = args.length > 0 ? uptime() : undefined;
      if (startTime !== undefined) args[1] = { startTime, ...args[1] };
      return real();
    }),
    around(performance, "measure", (_performance, real, args) => {
      const options = typeof args[1] === "string" ? { start: args[1] } : { ...args[1] };
      const end = args.length > 0 && (args[2] ?? options.end ?? options.duration) === undefined ? uptime() : undefined;
      if (end !== undefined) args[1] = { ...options, end };
      return real();
    }),
  ];
}

/**
 * A format that is given no date takes the present one.
 * @param {() => number | undefined} date
 */
function aroundFormats(date) {
  const { prototype } = Intl.DateTimeFormat;
  /** @type {import("./wrap.mjs").Wrapper} */
  const withDate = (_format, real, args) => {
    if (args[0] === undefined) args[0] = date();
    return real();
  };
  /** `format` is a getter, which gives one bound function for each format. @type {WeakMap<Function, { format: Function }>} */
  const bound = new WeakMap();
  const formatOf = (/** @type {unknown} */ _self, /** @type {() => Function} */ read) => {
    const holder = bound.get(read()) ?? { format: read() };
    if (!bound.has(read())) around(holder, "format", withDate);
    bound.set(read(), holder);
    return holder.format;
  };
  return [around(prototype, "formatToParts", withDate), aroundGetter(prototype, "format", formatOf)];
}

/**
 * Node has `Temporal` from version 26.
 * @param {() => number | undefined} date
 */
function aroundTemporal(date) {
  const { Now, Instant } = Reflect.get(globalThis, "Temporal") ?? {};
  /** @type {Record<string, (zoned: any) => unknown>} */
  const shapes = {
    instant: (zoned) => zoned.toInstant(),
    zonedDateTimeISO: (zoned) => zoned,
    plainDateTimeISO: (zoned) => zoned.toPlainDateTime(),
    plainDateISO: (zoned) => zoned.toPlainDate(),
    plainTimeISO: (zoned) => zoned.toPlainTime(),
  };
  return Object.entries(Now ? shapes : {}).map(([name, shape]) =>
    around(Now, name, (_now, real, [zone = Now.timeZoneId()]) => {
      const now = date();
      return now === undefined ? real() : shape(Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone));
    }),
  );
}
