// The one place that wraps the start of a program, a signal, and native code.

import childProcess from "node:child_process";
import { IS_WINDOWS } from "./paths.mjs";
import { around, together } from "./wrap.mjs";

/**
 * A program that is about to start. A subscriber may give any of the first five a new value.
 * @typedef {object} Start
 * @property {string} file A command line for a shell has the shell here, and the line among `args`.
 * @property {string[]} args
 * @property {string | URL | undefined} cwd
 * @property {NodeJS.ProcessEnv} env
 * @property {any} stdio
 * @property {boolean} isDetached
 * @property {childProcess.ChildProcess} [child] There is none if the call blocks until the program ends.
 */
/** @typedef {(start: Start, proceed: () => any) => unknown} Subscriber */

const SHELL = IS_WINDOWS ? (process.env.ComSpec ?? "cmd.exe") : "/bin/sh";

/**
 * Takes `spawn`, `exec`, `execFile`, `fork` and their blocking forms, once for each program.
 * @param {Subscriber} subscriber
 */
export function aroundPrograms(subscriber) {
  const blocking = /** @type {const} */ (["spawnSync", "execFileSync", "execSync"]);
  return together([aroundSpawn(subscriber), ...blocking.map((name) => aroundBlocking(name, subscriber))]);
}

/** @param {Subscriber} subscriber */
function aroundSpawn(subscriber) {
  return around(/** @type {any} */ (childProcess.ChildProcess.prototype), "spawn", (child, spawn, args) => {
    const [options] = args;
    if (typeof options?.file !== "string") return spawn();
    const { file, stdio, detached, envPairs = [] } = options;
    const cwd = folderIn(options);
    const env = Object.fromEntries(envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2)));
    const given = { file, args: options.args?.slice(1) ?? [], cwd, env, stdio, isDetached: detached === true, child };
    const start = { ...given };
    return subscriber(start, () => {
      args[0] = { ...options, stdio: start.stdio, ...(start.cwd !== cwd && { cwd: start.cwd }) };
      if (isAnother(start, given))
        Object.assign(args[0], {
          file: start.file,
          args: [start.file, ...start.args],
          windowsVerbatimArguments: false,
        });
      if (start.env !== env) args[0].envPairs = Object.entries(start.env).map((pair) => pair.join("="));
      return spawn();
    });
  });
}

/** `exec` gives `null` for the present folder, and Node takes empty text for it too. @param {any} options */
const folderIn = ({ cwd }) => (cwd && (typeof cwd === "string" || cwd instanceof URL) ? cwd : undefined);

/** @type {(start: Start, given: Start) => boolean} */
const isAnother = (start, given) => start.file !== given.file || start.args !== given.args;

/** @param {string} word */
const quoted = (word) => (IS_WINDOWS ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * These three share no function that can be reached.
 * @param {"spawnSync" | "execFileSync" | "execSync"} name
 * @param {Subscriber} subscriber
 */
function aroundBlocking(name, subscriber) {
  return around(childProcess, name, (_module, run, args) => {
    const [command, ...rest] = args;
    if (typeof command !== "string") return run();
    const words = (rest.find(Array.isArray) ?? []).map(String);
    const options = rest.find((arg) => typeof arg === "object" && arg !== null && !Array.isArray(arg)) ?? {};
    const shell = typeof options.shell === "string" ? options.shell : (options.shell || name === "execSync") && SHELL;
    /** @type {Start} */
    const given = {
      ...(shell ? { file: shell, args: ["-c", [command, ...words].join(" ")] } : { file: command, args: words }),
      cwd: folderIn(options),
      env: options.env ?? process.env,
      stdio: options.stdio,
      isDetached: options.detached === true,
    };
    const start = { ...given };
    return subscriber(start, () => {
      const changed = /** @type {const} */ (["cwd", "env", "stdio"]).filter((key) => start[key] !== given[key]);
      const used = { ...options, ...Object.fromEntries(changed.map((key) => [key, start[key]])) };
      if (isAnother(start, given)) args.splice(0, Infinity, ...argumentsFor(name, start, used));
      else if (changed.length > 0) args.splice(1, Infinity, ...(name === "execSync" ? [] : [words]), used);
      return run();
    });
  });
}

/** @type {(name: string, start: Start, options: object) => unknown[]} */
function argumentsFor(name, { file, args }, options) {
  // The other program may not read what was meant for the first, and the write would then fail.
  const used = { ...options, input: undefined, argv0: undefined, windowsVerbatimArguments: false };
  if (name !== "execSync") return [file, args, { ...used, shell: false }];
  const isLine = args.length === 2 && args[0] === "-c";
  return isLine
    ? [args[1], { ...used, shell: file }]
    : [[file, ...args].map(quoted).join(" "), { ...used, shell: SHELL }];
}

/**
 * Takes `process.kill`, also from a copy of it. `proceed` gives 0, or the number of an error.
 * @param {(call: { pid: number, signal: number }, proceed: () => number) => number} subscriber
 */
export const aroundSignals = (subscriber) =>
  around(/** @type {any} */ (process), "_kill", (_process, kill, [pid, signal]) =>
    subscriber({ pid: Number(pid), signal }, kill),
  );

/**
 * Takes the loading of a native addon, and `process.execve`.
 * @param {(call: { name: "dlopen" | "execve", file: string }, proceed: () => any) => unknown} subscriber
 */
export const aroundNativeCode = (subscriber) =>
  together(
    /** @type {const} */ (["dlopen", "execve"])
      .filter((name) => name in process)
      .map((name) =>
        around(process, name, (_process, proceed, args) =>
          subscriber({ name, file: String(args[name === "dlopen" ? 1 : 0]) }, proceed),
        ),
      ),
  );
