// Finds the engine's binary, and the environment that it runs in.
import { HarnessFailure } from "./failure.js";
import { isNodeNewEnough } from "./project.js";

export const VERSION: string = require("../package.json").version;

/** Names the engine that the vitest plug-in shares. */
export const SHARED_ENGINE = "PI_HARNESS_ENGINE";

/** Tests go on to change `HOME` and `PATH`, which would lose the engine its cache and its tools. */
const atImport = { ...process.env };

export function findBinary(): string {
  if (process.env.PI_HARNESS_BINARY) return process.env.PI_HARNESS_BINARY;
  const name = `pi-harness-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/pi-harness${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new HarnessFailure(
      "setup",
      `pi-harness has no binary for this platform: install ${name}@${VERSION} beside it`,
    );
  }
}

export function engineEnvironment(): NodeJS.ProcessEnv {
  const ours = Object.entries(process.env).filter(([name]) => name.startsWith("PI_HARNESS_"));
  const node = !process.versions.bun && isNodeNewEnough() ? process.execPath : undefined;
  return { PI_HARNESS_NODE: node, ...atImport, ...Object.fromEntries(ours), PI_HARNESS_LAUNCHER: undefined };
}
