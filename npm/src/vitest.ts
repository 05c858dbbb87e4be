// The vitest plug-in, which shares one engine between all test files.
import { join } from "node:path";
import type { Vitest } from "vitest/node" with { "resolution-mode": "import" };
import { SHARED_ENGINE } from "./binary.js";
import { invalid, requireKeys } from "./options.js";
import { SETUP_FILE } from "./vitest/attach.js";
import { findRelatedTests } from "./vitest/changes.js";
import { SharedEngine } from "./vitest/shared-engine.js";
import { IS_REPORTED } from "./witnesses.js";

export interface PiHarnessOptions {
  /** Measures which lines of the extensions `startPi` runs, and writes this lcov file. `true` is `coverage/lcov.info`. */
  coverage?: boolean | string;
  /** Fails the run if less than this percentage of them is covered. */
  coverageMin?: number;
  /** Globs of the files and folders to leave out of the coverage. */
  coverageExclude?: string | string[];
  /** Writes a page with each test's conversation and screens, and the extensions' source. `true` is `pi-harness.html`. */
  html?: boolean | string;
}

export interface PiHarnessPlugin {
  name: string;
  apply: "serve";
  config(config?: object): Promise<object>;
  configureVitest(context: { vitest: { onClose(listener: () => Promise<void>): void } }): void;
}

/** Vitest shows itself only to the plug-ins of its projects, so a root config gets one with no tests. */
const WAY_IN = {
  test: { name: "pi-harness", include: [] },
  plugins: [
    { name: "pi-harness:related", configureVitest: ({ vitest }: { vitest: Vitest }) => findRelatedTests(vitest) },
  ],
};

/** Shares one engine, and so its warm Pi processes, between test files. */
export function piHarness(options: PiHarnessOptions = {}): PiHarnessPlugin {
  const args = argumentsFor(options);
  let engine: SharedEngine | undefined;
  return {
    name: "pi-harness",
    apply: "serve",
    async config(config: { test?: { projects?: unknown; changed?: unknown } } = {}) {
      engine = SharedEngine.with(args);
      const env = { [SHARED_ENGINE]: await engine.address, ...(options.html && { [IS_REPORTED]: "1" }) };
      const test = { env, setupFiles: [SETUP_FILE], globalSetup: [join(__dirname, "vitest/global-setup.mjs")] };
      const choosesTests = config.test?.changed || process.argv.some((word) => /^(related$|--changed)/.test(word));
      return { test: config.test?.projects && choosesTests ? { ...test, projects: [WAY_IN] } : test };
    },
    configureVitest({ vitest }) {
      vitest.onClose(async () => engine?.stop());
      findRelatedTests(vitest as Vitest);
    },
  };
}

function argumentsFor(options: PiHarnessOptions): string[] {
  const keys = { coverage: true, coverageMin: true, coverageExclude: true, html: true } as const;
  requireKeys(options, keys, "the options of `piHarness`");
  const { coverageMin, coverageExclude = [] } = options;
  if (coverageMin !== undefined && !(Number(coverageMin) >= 0 && Number(coverageMin) <= 100))
    throw invalid(`\`coverageMin\` takes a percentage from 0 to 100, not ${coverageMin}`);
  const excluded = [coverageExclude].flat();
  if (excluded.some((glob) => typeof glob !== "string")) throw invalid("`coverageExclude` takes globs, as text");
  const isImplied = coverageMin !== undefined || (excluded.length > 0 && !options.html);
  return [
    ...["serve", "--listen"],
    ...fileFlag("coverage", options.coverage || isImplied, "coverage/lcov.info"),
    ...fileFlag("html", options.html ?? false, "pi-harness.html"),
    ...(coverageMin === undefined ? [] : [`--coverage-min=${coverageMin}`]),
    ...excluded.map((glob) => `--coverage-exclude=${glob}`),
  ];
}

function fileFlag(name: string, given: unknown, usual: string): string[] {
  if (typeof given === "boolean") return given ? [`--${name}=${usual}`] : [];
  if (typeof given !== "string") throw invalid(`\`${name}\` takes true, false or the path of a file`);
  return [`--${name}=${given}`];
}
