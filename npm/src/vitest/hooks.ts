// The hooks that each test file gets under vitest, which ends its workers with no `beforeExit`.
import type * as Vitest from "vitest" with { "resolution-mode": "import" };
import { concludeAll, throwStrays } from "../loose-ends.js";

export type VitestApi = Pick<typeof Vitest, "afterAll" | "beforeEach">;

/** Each wait on Pi has a limit of its own, whose message says more than a hook's. */
export const HOOK_LIMIT_MS = 600_000;

const JOINED = Symbol.for("pi-harness.joinedVitest");

export const isVitestJoined = (): boolean => JOINED in globalThis;

export function joinVitest({ afterAll, beforeEach }: VitestApi): void {
  afterAll(concludeAll, HOOK_LIMIT_MS);
  beforeEach(({ onTestFinished }) => onTestFinished(throwStrays));
  Reflect.set(globalThis, JOINED, true);
}
