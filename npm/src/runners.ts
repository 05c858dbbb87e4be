// Has the test runner wait for the loose ends, and fail on them. Each runner offers another way.
import { concludeAll, concludeAllAtOnce, reviewAll } from "./loose-ends.js";
import { HOOK_LIMIT_MS, isVitestJoined, joinVitest, type VitestApi } from "./vitest/hooks.js";

type Hook = (work: () => Promise<void>, limit?: number) => void;

interface Globals {
  __vitest_index__?: VitestApi;
  Bun?: { main: string };
  afterAll?: Hook;
}

const { __vitest_index__: vitest, Bun: bun, afterAll: jestAfterAll } = globalThis as Globals;

/** A runner refuses a hook outside its tests, and some refuse one inside them. */
function tryToAdd(add: () => void): void {
  try {
    add();
  } catch {}
}

function failOutsideTests(error: unknown): void {
  console.error("pi-harness: a session that was never closed, or a call that was never awaited, has failed:", error);
  process.exitCode = 1;
}

function onExit(code: number): void {
  try {
    // A process that is failing anyway should not wait for more.
    if (code === 0) concludeAllAtOnce();
  } catch (error) {
    failOutsideTests(error);
  }
}

const bunAfterAll: Hook = (work) => require("bun:test").afterAll(work);
/** Bun loads this module once for all test files, and a hook that is added then belongs to the first. */
const hookedFile = bun?.main;

if (vitest && !isVitestJoined()) tryToAdd(() => joinVitest(vitest));
else if (bun) tryToAdd(() => bunAfterAll(concludeAll));
else if (!vitest && process.env.JEST_WORKER_ID) tryToAdd(() => jestAfterAll?.(concludeAll, HOOK_LIMIT_MS));

let isWatching = false;

/** Is called when a test starts a session or a fixture. */
export function watchThisTest(): void {
  // In a test, Bun runs such a hook when that test is over.
  if (bun && bun.main !== hookedFile) tryToAdd(() => bunAfterAll(reviewAll));
  if (isWatching) return;
  isWatching = true;
  process.on("beforeExit", () => void concludeAll().catch(failOutsideTests));
  process.on("exit", onExit);
}
