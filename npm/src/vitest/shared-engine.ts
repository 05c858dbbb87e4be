// The engine that all test files share, as vitest's main process has it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { engineEnvironment, findBinary } from "../binary.js";
import { HarnessFailure } from "../failure.js";

// Vitest reads a config again for each project that extends it, and they must add to one coverage.
const KEY = Symbol.for("pi-harness.sharedEngines");
if (!(KEY in globalThis)) Reflect.set(globalThis, KEY, new Map());
const engines: Map<string, SharedEngine> = Reflect.get(globalThis, KEY);

export class SharedEngine {
  readonly address: Promise<string>;
  #process: ChildProcess;
  #key: string;

  /** The engine with these arguments, which is started unless it runs. */
  static with(args: string[]): SharedEngine {
    const key = JSON.stringify([process.cwd(), args]);
    return engines.get(key) ?? new SharedEngine(key, args);
  }

  static async at(address: unknown): Promise<SharedEngine | undefined> {
    for (const engine of engines.values()) if ((await engine.address) === address) return engine;
    return undefined;
  }

  private constructor(key: string, args: string[]) {
    this.#key = key;
    this.#process = spawn(findBinary(), args, { env: engineEnvironment(), stdio: ["pipe", "pipe", "inherit"] });
    this.address = addressOf(this.#process);
    engines.set(key, this);
  }

  /** Has it write its reports, and fails the run if it does not end well. */
  async stop(): Promise<void> {
    if (engines.get(this.#key) !== this) return;
    engines.delete(this.#key);
    const engine = this.#process;
    if (engine.exitCode === null && engine.signalCode === null) {
      engine.ref();
      engine.stdin?.end();
      await once(engine, "exit");
    }
    if (engine.exitCode !== 0) process.exitCode = 1;
  }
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
