// The vitest plug-in, which shares one engine between all test files.
import { join } from "node:path";
import { SHARED_ENGINE } from "./binary.js";
import { invalid, requireKeys } from "./options.js";
import { SETUP_FILE } from "./vitest/attach.js";
import { SharedEngine } from "./vitest/shared-engine.js";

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
export function piHarness(options: PiHarnessOptions = {}): PiHarnessPlugin {
  const args = argumentsFor(options);
  let engine: SharedEngine | undefined;
  return {
    name: "pi-harness",
    apply: "serve",
    async config() {
      engine = SharedEngine.with(args);
      const env = { [SHARED_ENGINE]: await engine.address };
      return { test: { env, setupFiles: [SETUP_FILE], globalSetup: [join(__dirname, "vitest/global-setup.mjs")] } };
    },
    configureVitest({ vitest }) {
      vitest.onClose(async () => engine?.stop());
    },
  };
}

function argumentsFor(options: PiHarnessOptions): string[] {
  requireKeys(options, { coverage: true, coverageMin: true }, "the options of `piHarness`");
  const { coverage, coverageMin } = options;
  if (!["undefined", "boolean", "string"].includes(typeof coverage))
    throw invalid("`coverage` takes true, false or the path of a file");
  if (coverageMin !== undefined && !(Number(coverageMin) >= 0 && Number(coverageMin) <= 100))
    throw invalid(`\`coverageMin\` takes a percentage from 0 to 100, not ${coverageMin}`);
  const args = ["serve", "--listen"];
  if (coverage || coverageMin !== undefined)
    args.push(`--coverage=${typeof coverage === "string" ? coverage : "coverage/lcov.info"}`);
  if (coverageMin !== undefined) args.push(`--coverage-min=${coverageMin}`);
  return args;
}
