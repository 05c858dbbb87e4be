#!/usr/bin/env node
// Runs the pi-harness binary of this platform, which is in a package of its own.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);
const PLATFORM = `${process.platform}-${process.arch}`;
const PACKAGE = `pi-harness-${PLATFORM}`;
const IS_WINDOWS = process.platform === "win32";
/** @type {NodeJS.Signals[]} */
const FORWARDED = IS_WINDOWS ? ["SIGBREAK", "SIGHUP", "SIGINT"] : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @param {string} manifest */
const versionIn = (manifest) => String(require(manifest).version);

function findBinary() {
  let binary;
  try {
    binary = require.resolve(`${PACKAGE}/pi-harness${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    fail(
      `pi-harness has no binary for ${PLATFORM}: the package ${PACKAGE} is not installed.\n` +
        "Run `cargo xtask dist` on this platform, and install both of the tarballs that it builds.",
    );
  }
  const [own, theirs] = ["./package.json", `${PACKAGE}/package.json`].map(versionIn);
  if (own !== theirs) fail(`pi-harness is ${own} and ${PACKAGE} is ${theirs}; install the same version of both`);
  return binary;
}

const binary = findBinary();
// Before the start, so that no signal can end the launcher alone. Handlers run only after this module has.
// On Windows the console tells the binary itself, and `kill` would end it at once.
for (const signal of FORWARDED) process.on(signal, () => IS_WINDOWS || child.kill(signal));
// SIGKILL cannot be passed on, so the binary watches this process and stops when it is gone.
const env = { ...process.env, PI_HARNESS_LAUNCHER: String(process.pid) };
const child = start();

/** @param {unknown} error */
function cannotRun(error) {
  const { message } = /** @type {Error} */ (error);
  return fail(`cannot run ${binary}: ${message}\nIt may be built for another C library, or have lost its permission.`);
}

function start() {
  try {
    return spawn(binary, process.argv.slice(2), { stdio: "inherit", env }).on("error", cannotRun);
  } catch (error) {
    return cannotRun(error);
  }
}

child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code ?? 2);
  // As a shell would report it, for a signal that Node outlives.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  if (signal !== "SIGUSR1") process.kill(process.pid, signal);
});
