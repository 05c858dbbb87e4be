// Puts a harmless shell in the place of every program, and keeps signals, threads and native code from the machine.
import childProcess from "node:child_process";
import { EventEmitter } from "node:events";
import { basename, join } from "node:path";
import { PassThrough } from "node:stream";
import threads from "node:worker_threads";
import { context, packageFrames, report, reportMadeUp } from "../sightings.mjs";
import { forReading } from "./files.mjs";

/** @typedef {import("../probe.generated.js").World} World */
/** @typedef {{ child: childProcess.ChildProcess, frames: string[], program: string, isDetached: boolean }} StandIn */

const SHELL = "/bin/sh";
const SHELLS = /^(ba|z|da)?sh$/;

/** Every machine that runs Pi has these, so neither their absence nor their failure may be assumed. */
const EVERYWHERE = new Set(
  `node pi sh bash env which command type test true false echo printf pwd ls cat head tail wc cp mv rm mkdir touch chmod
  find grep sed awk sort uniq cut tr xargs date uname hostname whoami id ps kill sleep df du stat tar stty tput cd`.split(
    /\s+/,
  ),
);

/** Nobody needs to abort these. */
const QUICK =
  /^(git (?!.*\b(clone|fetch|pull|push)\b)|tmux |open |xdg-open |osascript |notify-send |pbcopy|.* --?(version|v)$)/;

/**
 * The command line without the shell around it.
 * @param {string} file
 * @param {string[]} args
 */
function commandLine(file, args) {
  const script = SHELLS.test(basename(file)) ? args[args.findIndex((arg) => /^-\w*c$/.test(arg)) + 1] : undefined;
  const [first = "", ...rest] = script?.trim().split(/\s+/) ?? [file === process.execPath ? "node" : file, ...args];
  return { program: basename(first.replace(/["']/g, "")), rest, isInShell: script !== undefined };
}

/**
 * What runs in the place of a program.
 * @param {World} world
 * @param {string} file
 * @param {string[]} args
 * @param {boolean} blocks Nothing can abort a call that blocks.
 */
function standInFor(world, file, args, blocks) {
  const { program, rest, isInShell } = commandLine(file, args.map(String));
  const shell = (/** @type {string} */ script) => ({ program, file: SHELL, args: ["-c", script] });
  const frames = packageFrames();
  const isCertain = EVERYWHERE.has(program);
  if (frames.length > 0) report({ kind: "program", name: program });
  if (
    world === "slow" &&
    !blocks &&
    (!isCertain || /^(node|pi|sleep)$/.test(program)) &&
    !QUICK.test([program, ...rest].join(" "))
  ) {
    return { ...shell("exec /bin/sleep 600"), isSlow: true };
  }
  if (world === "absent" && !isCertain) {
    return isInShell
      ? shell("echo 'command not found' >&2; exit 127")
      : { program, file: join(context.settings.folder, "absent", program), args: [] };
  }
  if (world === "failing" && !isCertain) return shell("echo 'It failed.' >&2; exit 1");
  if (frames.length > 0) reportMadeUp(`the output of ${program}`);
  return shell("exit 0");
}

/**
 * @param {World} world
 * @returns {Set<StandIn>} The slow stand-ins that are running.
 */
export function containPrograms(world) {
  /** @type {Set<StandIn>} */
  const slow = new Set();
  /** @type {Set<number | undefined>} */
  const own = new Set([process.pid]);
  context.around(/** @type {any} */ (childProcess.ChildProcess.prototype), "spawn", (child, spawn, args) => {
    const [options] = args;
    const standIn = standInFor(world, options.file, options.args?.slice(1) ?? [], false);
    const cwd = typeof options.cwd === "string" ? forReading(options.cwd) : options.cwd;
    args[0] = { ...options, file: standIn.file, args: [standIn.file, ...standIn.args], envPairs: [], cwd };
    const result = spawn();
    const running = { child, frames: packageFrames(), program: standIn.program, isDetached: options.detached === true };
    own.add(child.pid);
    if ("isSlow" in standIn && child.pid) slow.add(running);
    child.once("exit", () => own.delete(child.pid) && slow.delete(running));
    return result;
  });
  containBlockingCalls(world);
  // `process.kill` ends here.
  context.around(/** @type {any} */ (process), "_kill", (_process, kill, [pid, signal]) => {
    if (signal === 0 || (own.has(Math.abs(Number(pid))) && Number(pid) !== -process.pid)) return kill();
    reportMadeUp(`a signal to ${pid}`);
    return 0;
  });
  containNativeCode();
  return slow;
}

/** @param {World} world */
function containBlockingCalls(world) {
  const { execFileSync, spawnSync } = childProcess;
  for (const [name, run] of Object.entries({ spawnSync, execFileSync, execSync: execFileSync })) {
    Reflect.set(childProcess, name, (/** @type {string} */ file, /** @type {any[]} */ ...rest) => {
      const args = rest.find(Array.isArray) ?? [];
      const options = rest.find((arg) => typeof arg === "object" && arg !== null && !Array.isArray(arg)) ?? {};
      const inShell = name === "execSync" || options.shell;
      const standIn = inShell
        ? standInFor(world, SHELL, ["-c", [file, ...args].join(" ")], true)
        : standInFor(world, file, args, true);
      return Reflect.apply(run, childProcess, [
        standIn.file,
        standIn.args,
        { ...options, shell: false, env: {}, input: undefined },
      ]);
    });
  }
}

/** A thread has built-in modules of its own, and an addon needs none, so neither can be contained. */
function containNativeCode() {
  /** @param {string} what */
  const refuse = (what) => {
    reportMadeUp(what);
    return new Error(`${what} cannot run during \`check --deep\``);
  };
  context.around(process, "dlopen", (_process, open, [, file]) => {
    if (String(file).includes(context.settings.modules) || packageFrames().length > 0) throw refuse("a native addon");
    return open();
  });
  context.replace(process, "execve", () => {
    throw refuse("process.execve");
  });
  class Worker extends EventEmitter {
    threadId = -1;
    stdout = new PassThrough();
    stderr = new PassThrough();
    constructor() {
      super();
      const error = refuse("a worker thread");
      setImmediate(() => [this.listenerCount("error") > 0 && this.emit("error", error), this.emit("exit", 1)]);
    }
    postMessage() {}
    ref() {}
    unref() {}
    async terminate() {
      return 1;
    }
  }
  context.replace(threads, "Worker", Worker);
}
