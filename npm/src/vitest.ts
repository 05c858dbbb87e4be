// The vitest plug-in, which shares one engine between all test files.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { engineEnvironment, findBinary, SHARED_ENGINE } from "./binary.js";
import { HarnessFailure } from "./failure.js";

export interface PiHarnessOptions {
  /** Measures which lines of the extensions `startPi` runs, and writes this lcov file. `true` is `coverage/lcov.info`. */
  coverage?: boolean | string;
  /** Fails the run if less than this percentage of them is covered. */
  coverageMin?: number;
}

export interface PiHarnessPlugin {
  name: string;
  apply: "serve";
  config(): Promise<object>;
  configureVitest(context: { vitest: { onClose(listener: () => Promise<void>): void } }): void;
}

/** Shares one engine, and so its warm Pi processes, between test files. */
export function piHarness({ coverage, coverageMin }: PiHarnessOptions = {}): PiHarnessPlugin {
  const args = ["serve", "--listen"];
  if (coverage || coverageMin !== undefined)
    args.push(`--coverage=${typeof coverage === "string" ? coverage : "coverage/lcov.info"}`);
  if (coverageMin !== undefined) args.push(`--coverage-min=${coverageMin}`);
  let engine: ChildProcess | undefined;
  let address: Promise<string> | undefined;
  return {
    name: "pi-harness",
    apply: "serve",
    async config() {
      engine ??= spawn(findBinary(), args, { env: engineEnvironment(), stdio: ["pipe", "pipe", "inherit"] });
      address ??= addressOf(engine);
      return { test: { env: { [SHARED_ENGINE]: await address }, setupFiles: [join(__dirname, "vitest-setup.mjs")] } };
    },
    configureVitest({ vitest }) {
      vitest.onClose(async () => {
        if (!engine?.stdin?.writable || engine.exitCode !== null || engine.signalCode !== null) return;
        engine.ref();
        engine.stdin.end();
        const [code] = await once(engine, "exit");
        if (code !== 0) process.exitCode = 1;
      });
    },
  };
}

function addressOf(engine: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    const fail = (cause: string) =>
      reject(new HarnessFailure("setup", `the pi-harness engine did not start: ${cause}`));
    engine.on("error", (error) => fail(error.message));
    engine.on("exit", (code, signal) => fail(`it ended with ${signal ?? `code ${code}`}`));
    let printed = "";
    engine.stdout?.on("data", (chunk: Buffer) => {
      printed += chunk;
      if (!printed.endsWith("\n")) return;
      for (const handle of [engine, engine.stdin as Socket, engine.stdout as Socket]) handle.unref();
      resolve(printed.trim());
    });
  });
}
