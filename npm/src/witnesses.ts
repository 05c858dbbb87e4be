// Tells a test runner's hooks which sessions each test has used, and which files those have loaded.
import type { TestOutcome } from "./protocol.generated.js";

/** Set by the vitest plug-in: in watch mode, and when there is an HTML report. */
export const [IS_WATCHED, IS_REPORTED] = ["PI_HARNESS_IS_WATCHED", "PI_HARNESS_IS_REPORTED"];

/** Among the loaded files, it says that a session loaded others too, which were not seen. */
export const UNKNOWN = "?";

export interface Witness {
  /** The end of its transcript and its screen, for a failure. */
  context(): string;
  /** Adds a test to the report, with those of these sessions that are in its engine. */
  report(test: TestOutcome, all: Witness[]): void;
}

interface RunningTest {
  used: Set<Witness>;
  afterwards: (() => void)[];
}

// A project may have this package twice, once under an alias.
const KEY = Symbol.for("pi-harness.witnesses");
if (!(KEY in globalThis)) Reflect.set(globalThis, KEY, { running: new Set(), loaded: new Set() });
const { running, loaded }: { running: Set<RunningTest>; loaded: Set<string> } = Reflect.get(globalThis, KEY);

/** Follows a test, until the returned function is called with what to do about its sessions. */
export function followTest(): (look: (used: Witness[]) => void) => void {
  const test: RunningTest = { used: new Set(), afterwards: [] };
  running.add(test);
  return (look) => {
    try {
      look([...test.used]);
    } finally {
      running.delete(test);
      for (const work of test.afterwards) afterTheTests(work);
    }
  };
}

/** Of tests that run at once, it cannot be told whose it is. */
export function noteUse(witness: Witness): void {
  for (const test of running) test.used.add(witness);
}

/** Does something once no test is running that could still fail. */
export function afterTheTests(work: () => void): void {
  const [test] = running;
  if (test) test.afterwards.push(work);
  else work();
}

export function noteLoaded(files: string[]): void {
  for (const file of files) loaded.add(file);
}

export function takeLoaded(): string[] {
  const files = [...loaded];
  loaded.clear();
  return files;
}
