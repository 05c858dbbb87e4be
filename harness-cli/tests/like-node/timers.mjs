// Programs that run on Node's timers, and on the test's clock. None depends on how fast it runs.
import { AsyncLocalStorage } from "node:async_hooks";
import { execFile } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { readFile } from "node:fs/promises";
import timers from "node:timers";
import { scheduler, setTimeout as sleep, setInterval as ticks } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { describe } from "./table.mjs";

const MONTH = 30 * 864e5;

/** What a program has noted by the time that a timer of `ms`, set after its own, fires. */
async function notes(program, ms = 20) {
  const seen = [];
  program((what) => void seen.push(what));
  await sleep(ms);
  return [...seen];
}

/** Whether a reading has moved on by a sleep's length. Node may fire a timer up to a millisecond early. */
const followsSleep = (read) => async () => {
  const before = read();
  await sleep(40);
  return read() - before >= 38;
};

const yearOf = (date) => String(new Date(date).getFullYear());

export const rows = {
  "timers fire in the order of their delays": () =>
    notes((note) => {
      setTimeout(note, 2, "first");
      setTimeout(note, 2, "second");
      setTimeout(note, 9, "third");
    }),
  "a timer with no delay comes before a later one": () =>
    new Promise((resolve) =>
      setTimeout(() => resolve(notes((note) => [setTimeout(note, 0, 0), setTimeout(note, 5, 5)])), 1),
    ),
  "an immediate comes before a later timer": async () => {
    await sleep(1);
    const seen = [];
    const timer = setTimeout(() => seen.push("timer"), 60_000);
    await new Promise(setImmediate);
    clearTimeout(timer);
    return seen;
  },
  "promises settle between two timers": () =>
    notes((note) => {
      setTimeout(() => Promise.resolve("promise").then(note), 3);
      setTimeout(note, 3, "timer");
    }),
  "a callback has its timer and its arguments": () =>
    notes((note) => {
      const timer = setTimeout(
        function (...args) {
          note([this === timer, args]);
        },
        1,
        "a",
        "b",
      );
    }),
  "an interval repeats until it is cleared": () =>
    new Promise((resolve) => {
      let count = 0;
      const timer = setInterval(() => ++count === 3 && resolve(notes(() => clearInterval(timer)).then(() => count)), 2);
    }),
  "an interval that overflows fires at once": () =>
    notes((note) => {
      const timer = setInterval(() => note(clearInterval(timer) ?? "fired"), MONTH);
    }),
  "odd delays fire at once": () =>
    notes((note) => {
      for (const delay of [MONTH, Infinity, NaN, -1, "soon", undefined, 0.5]) setTimeout(note, delay, String(delay));
    }),
  "a delay may be text": async () => {
    const before = Date.now();
    await new Promise((resolve) => setTimeout(resolve, "40"));
    return Date.now() - before >= 38;
  },
  "a promise's interval that overflows ticks at once": async () => {
    for await (const value of ticks(MONTH, "tick")) return value;
  },
  "refresh does not revive a cleared timer": () =>
    notes((note) => {
      for (const set of [setTimeout, setInterval]) {
        const timer = set(note, 2, "fired");
        clearTimeout(timer);
        timer.refresh();
      }
    }),
  "refresh sets a timer that has fired again": () =>
    new Promise((resolve) => {
      let count = 0;
      const timer = setTimeout(() => (++count < 3 ? timer.refresh() : resolve(count)), 2);
    }),
  "a timer is cleared in every way": () =>
    notes((note) => {
      const set = () => timers.setTimeout(note, 2, "fired");
      clearTimeout(Number(set()));
      clearTimeout(`${set()}`);
      clearInterval(set());
      set().close();
      set()[Symbol.dispose]();
    }),
  "a timer clears one that is due with it": () =>
    notes((note) => {
      setTimeout(() => clearTimeout(second), 2);
      const second = setTimeout(note, 2, "fired");
    }),
  "a timer's object": () => {
    const timer = setTimeout(() => {}, 1000);
    const seen = [
      timer.constructor.name,
      timer.hasRef(),
      timer.unref().hasRef(),
      timer.ref().hasRef(),
      timer._destroyed,
    ];
    return [...seen, timer.close()._destroyed];
  },
  "timers keep their asynchronous context": async () => {
    const store = new AsyncLocalStorage();
    return notes((note) => {
      const read = () => note(store.getStore());
      store.run("timeout", () => setTimeout(read, 2));
      const timer = store.run("interval", () => setInterval(() => read(clearInterval(timer)), 2));
      store.run("promise", () => sleep(2).then(read));
    });
  },
  "a callback that is no function": () => setTimeout("code", 5),
  "a sleep gives its value": () => Promise.all([sleep(5, "a"), promisify(setTimeout)(5, "b"), scheduler.wait(5)]),
  "a sleep is aborted": () => sleep(60_000, "late", { signal: AbortSignal.timeout(5) }),
  "a sleep is aborted before it starts": () => sleep(5, "late", { signal: AbortSignal.abort() }),
  "a wait of the scheduler's is aborted": () => scheduler.wait(60_000, { signal: AbortSignal.timeout(5) }),
  "a sleep leaves no listener on its signal": async () => {
    const { signal } = new AbortController();
    await sleep(2, null, { signal });
    return getEventListeners(signal, "abort").length;
  },
  "wrong options of a sleep": () =>
    Promise.all([null, { signal: 1 }, { ref: 1 }].map((options) => sleep(5, "slept", options).catch(describe))),
  "a signal's timeout that is no whole number": () => AbortSignal.timeout(1.5),
  "a signal among others times out": async () => {
    const timeout = AbortSignal.timeout(5);
    const signal = AbortSignal.any([new AbortController().signal, timeout]);
    await sleep(20);
    return [timeout.aborted, signal.reason.name, signal.reason.message];
  },
  "ticks end with their signal": async () => {
    for await (const _ of ticks(2, null, { signal: AbortSignal.timeout(9) }));
  },
  "ticks that were missed follow at once": async () => {
    const iterator = ticks(2, "tick");
    await iterator.next();
    await sleep(20);
    const next = await Promise.race([
      iterator.next(),
      new Promise((resolve) => setImmediate(resolve, { value: "none" })),
    ]);
    await iterator.return();
    return next.value;
  },
  "a backoff between reads and programs": async () => {
    for (const delay of [2, 4]) {
      await readFile(import.meta.filename);
      await promisify(execFile)("true");
      await sleep(delay);
    }
    return "woke";
  },
  "a deadline lets a quick program end": () =>
    promisify(execFile)("echo", ["in time"], { signal: AbortSignal.timeout(60_000) }).then(({ stdout }) => stdout),
  "Date is still Date": () => {
    class Later extends Date {}
    const same = [new Date().constructor === Date, new Later() instanceof Date, new Later().constructor === Later];
    return [
      ...same,
      Date.name,
      Date.length,
      Object.is(Date.now, Date.now),
      typeof Date(),
      +new Date(5),
      +new Date(undefined) || "none",
    ];
  },
  "Date.now follows": followsSleep(() => Date.now()),
  "new Date follows": followsSleep(() => Date.parse(new Date().toISOString())),
  "a subclass of Date follows": followsSleep(() => +new (class extends Date {})()),
  "performance.now follows": followsSleep(() => performance.now()),
  "hrtime follows": followsSleep(() => process.hrtime()[0] * 1e3 + process.hrtime()[1] / 1e6),
  "hrtime.bigint follows": followsSleep(() => Number(process.hrtime.bigint()) / 1e6),
  "uptime follows": followsSleep(() => process.uptime() * 1e3),
  "hrtime takes a difference": async () => {
    const start = process.hrtime();
    await scheduler.wait(40);
    const [seconds, nanoseconds] = process.hrtime(start);
    return seconds < 60 && seconds * 1e9 + nanoseconds >= 38e6;
  },
  "a measure follows": async () => {
    performance.mark("start");
    await sleep(40);
    performance.mark("end");
    const measures = [
      performance.measure("a", "start"),
      performance.measure("b", "start", "end"),
      performance.measure("c", { start: "start" }),
    ];
    return measures.map(({ duration }) => duration >= 38);
  },
  "every reading has the same year": () => {
    const format = new Intl.DateTimeFormat("en", { year: "numeric" });
    const years = [
      format.format(),
      format.formatToParts()[0].value,
      yearOf(Date()),
      yearOf(performance.timeOrigin + performance.now()),
    ];
    years.push(globalThis.Temporal ? String(Temporal.Now.plainDateISO().year) : years[0]);
    return [
      years.map((year) => year === yearOf(Date.now())),
      Object.is(format.format, format.format),
      format.format(864e5),
    ];
  },
  "a worker has the same year": async () => {
    const worker = new Worker(`require("node:worker_threads").parentPort.postMessage(Date.now())`, { eval: true });
    const [[date]] = await Promise.all([once(worker, "message"), once(worker, "exit"), sleep(1)]);
    return yearOf(date) === yearOf(Date.now());
  },
};

/** What the harness gives where it differs on purpose. `docs/guides/time.md` has each. */
export const kept = { "a worker has the same year": false };
