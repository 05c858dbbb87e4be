// The hooks that each test file gets under vitest, which ends its workers with no `beforeExit`.
import type * as Vitest from "vitest" with { "resolution-mode": "import" };
import { concludeAll, throwStrays } from "../loose-ends.js";
import { followTest, IS_REPORTED, IS_WATCHED, takeLoaded, type Witness } from "../witnesses.js";
import { addContext, asText, type ShownError, unwrapped } from "./failures.js";

export type VitestApi = Pick<typeof Vitest, "afterAll" | "beforeEach">;
type Test = Vitest.TestContext["task"];

/** Each wait on Pi has a limit of its own, whose message says more than a hook's. */
export const HOOK_LIMIT_MS = 600_000;
/** In a test file's `meta`, the files that its Pis loaded. */
export const LOADED = "piHarnessLoaded";

const JOINED = Symbol.for("pi-harness.joinedVitest");

export const isVitestJoined = (): boolean => JOINED in globalThis;

export function joinVitest({ afterAll, beforeEach }: VitestApi): void {
  let file: Test["file"] | undefined;
  afterAll(async () => {
    const [end, started] = [followTest(), Date.now()];
    try {
      await concludeAll();
      end(() => {});
    } catch (error) {
      const late = { id: `${file?.id}-end`, file: file?.name ?? "", name: "What its tests left open" };
      end((used) => report({ ...late, durationMs: Date.now() - started, failures: [String(error)] }, used));
      throw error;
    } finally {
      if (file && process.env[IS_WATCHED]) Reflect.set(file.meta, LOADED, takeLoaded());
    }
  }, HOOK_LIMIT_MS);

  beforeEach(({ task, onTestFinished }) => {
    file = task.file;
    const [end, started] = [followTest(), performance.now()];
    // Those of a test's earlier attempts stay in the list.
    const earlier = task.result?.errors?.length ?? 0;
    const errors = (): ShownError[] => task.result?.errors?.slice(earlier) ?? [];
    // These run in the opposite order.
    onTestFinished(() => end((used) => conclude(task, errors(), used, performance.now() - started)));
    onTestFinished(() => {
      const parts = errors().flatMap(unwrapped);
      if (parts.length === errors().length) return;
      task.result?.errors?.splice(earlier);
      // Vitest takes a list, and gives each its diff.
      throw parts;
    });
    onTestFinished(throwStrays);
  });
  Reflect.set(globalThis, JOINED, true);
}

function conclude(test: Test, errors: ShownError[], used: Witness[], durationMs: number): void {
  const names = [];
  for (let task: Pick<Test, "name" | "suite"> | undefined = test; task; task = task.suite) names.unshift(task.name);
  const unexpectedPass = errors.length === 0 ? ["It was expected to fail."] : [];
  const failures = test.fails ? unexpectedPass : errors.map(asText);
  report({ id: test.id, file: test.file.name, name: names.join(" > "), durationMs, failures }, used);
  if (errors[0]) addContext(errors[0], used);
}

function report(test: Parameters<Witness["report"]>[0], used: Witness[]): void {
  if (process.env[IS_REPORTED]) used[0]?.report(test, used);
}
