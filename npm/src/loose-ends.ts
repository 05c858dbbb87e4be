// What a test has left without a verdict: calls that it did not await, sessions that it did not close, and
// assertions that failed where no session could see them.
import { scheduler } from "node:timers/promises";

export interface OpenSession {
  /** Throws what has gone wrong so far. */
  review(): void;
  /** Gives the last verdicts. */
  conclude(): Promise<void>;
  /** The same, in a process that is exiting. */
  concludeAtOnce(): void;
}

interface LooseEnds {
  /** Each with the error to give if the process exits first. */
  calls: Map<Promise<void>, () => unknown>;
  sessions: Set<OpenSession>;
  strays: unknown[];
}

// A project may have this package twice, once under an alias.
const KEY = Symbol.for("pi-harness.looseEnds");
if (!(KEY in globalThis)) Reflect.set(globalThis, KEY, { calls: new Map(), sessions: new Set(), strays: [] });
const { calls, sessions, strays }: LooseEnds = Reflect.get(globalThis, KEY);

/** Has the tests' end wait for a call. If nobody awaits it, it stays an unhandled rejection. */
export function untilOver<Result>(call: Promise<Result>, neverAwaited: () => unknown): Promise<Result> {
  const forget = () => void calls.delete(over);
  const over = call.then(forget, forget);
  calls.set(over, neverAwaited);
  return call.then((result) => result);
}

/** Has a session judged when the tests are over, unless the returned function has been called. */
export function concludeAtTheEnd(session: OpenSession): () => void {
  sessions.add(session);
  return () => void sessions.delete(session);
}

/** Keeps a failure that belongs to no session, for the next verdict of any. */
export function keepStray(error: unknown): void {
  strays.push(error);
}

export function throwStrays(): void {
  throwAll(strays.splice(0));
}

/** Test runners show one error well, so any others are printed. */
function throwAll(errors: unknown[]): void {
  for (const error of errors.slice(1)) console.error("pi-harness: this has failed too:", error);
  if (errors.length > 0) throw errors[0];
}

function errorsOf(verdicts: (() => void)[]): unknown[] {
  return verdicts.flatMap((verdict) => {
    try {
      verdict();
      return [];
    } catch (error) {
      return [error];
    }
  });
}

/** The runner hears of a call that failed with nobody awaiting it in the next turn of the loop. */
async function finishCalls(): Promise<void> {
  if (calls.size === 0) return;
  while (calls.size > 0) await Promise.all(calls.keys());
  await scheduler.yield();
}

/** For a runner that says only when a test is over. Its sessions may yet be used by the next. */
export async function reviewAll(): Promise<void> {
  await finishCalls();
  throwAll(errorsOf([throwStrays, ...[...sessions].map((session) => () => session.review())]));
}

export async function concludeAll(): Promise<void> {
  await finishCalls();
  const outcomes = await Promise.allSettled([...sessions].map((session) => session.conclude()));
  throwAll([...strays.splice(0), ...outcomes.flatMap((outcome) => ("reason" in outcome ? [outcome.reason] : []))]);
}

export function concludeAllAtOnce(): void {
  const unfinished = [...calls.values()].map((neverAwaited) => neverAwaited());
  const verdicts = unfinished.length > 0 ? [] : [...sessions].map((session) => () => session.concludeAtOnce());
  throwAll([...strays.splice(0), ...errorsOf(verdicts), ...unfinished]);
}
