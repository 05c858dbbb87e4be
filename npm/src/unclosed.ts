// Gives the last verdicts on sessions that a test never closed, so that they cannot pass by being forgotten.

/** `vitest-setup.mts` calls it by this name. */
const CLOSE_ALL = Symbol.for("pi-harness.closeAll");

const unclosed = new Set<() => Promise<unknown>>();
let isWatching = false;

async function closeAll(): Promise<void> {
  const outcomes = await Promise.allSettled([...unclosed].map((close) => close()));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/** Has `close` called when the tests are over, unless the returned function has been. */
export function closeAtTheEnd(close: () => Promise<unknown>): () => void {
  if (!isWatching) {
    isWatching = true;
    Reflect.set(globalThis, CLOSE_ALL, closeAll);
    process.on("beforeExit", () => {
      closeAll().catch((error) => {
        console.error("pi-harness: a session that was never closed has failed:", error);
        process.exitCode = 1;
      });
    });
  }
  unclosed.add(close);
  return () => void unclosed.delete(close);
}
