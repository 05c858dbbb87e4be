// Puts a harmless program in the place of every other, and keeps signals and native code from the machine.
import { basename, join } from "node:path";
import { currentCall } from "../parts.mjs";
import { context, isThePackages, packageFrames, report, reportMadeUp } from "../sightings.mjs";
import { folderToStartIn } from "./files.mjs";
import { OBLIGING_TEXT } from "./made-up.mjs";

/** @typedef {import("../probe.generated.js").Containment} Containment */
/** @typedef {import("../probe.generated.js").Running} Running */
/** @typedef {import("node:child_process").ChildProcess} Child */
/** @typedef {import("../../../harness-driver/js/node/programs.mjs").Start} Start */

const SHELLS = /^((ba|z|da)?sh|cmd|powershell|pwsh)$/i;

/** Every machine that runs Pi has these, so neither their absence nor their failure may be assumed. */
const EVERYWHERE = new Set(
  `node pi sh bash env which command type test true false echo printf pwd ls cat head tail wc cp mv rm mkdir touch chmod
  find grep sed awk sort uniq cut tr xargs date uname hostname whoami id ps kill sleep df du stat tar stty tput cd`.split(
    /\s+/,
  ),
);

/** Nobody needs to abort these. */
const QUICK =
  /^(git (?!.*\b(clone|fetch|pull|push)\b)|tmux |open |xdg-open |osascript |notify-send |pbcopy|start |.* --?(version|v)$)/;

/** @param {string} file */
const nameOf = (file) => basename(file).replace(/\.(exe|cmd|bat)$/i, "");

/**
 * A program that only prints and exits, or that waits if it has no exit code.
 * @param {{ output?: string, error?: string, exit?: number }} behaviour
 * @returns {Pick<Start, "file" | "args" | "env">}
 */
function harmless({ output = "", error = "", exit }) {
  if (process.platform === "win32") {
    const env = {
      STAND_IN_OUTPUT: output,
      STAND_IN_ERROR: error,
      ...(exit !== undefined && { STAND_IN_EXIT: `${exit}` }),
    };
    return { file: process.execPath, args: [join(import.meta.dirname, "stand-in.cjs")], env };
  }
  const script = exit === undefined ? "exec /bin/sleep 600" : `printf %s "$0"; printf %s "$1" >&2; exit ${exit}`;
  return { file: "/bin/sh", args: ["-c", script, output, error], env: {} };
}

/**
 * The command line without the shell around it.
 * @param {string} file
 * @param {string[]} args
 */
function commandLine(file, args) {
  const flag = args.findIndex((arg) => /^(-\w*c|\/[cC]|-Command)$/.test(arg));
  const script = SHELLS.test(nameOf(file)) ? args[flag + 1] : undefined;
  const [first = "", ...rest] = script?.trim().split(/\s+/) ?? [file === process.execPath ? "node" : file, ...args];
  return { name: nameOf(first.replace(/["']/g, "")), args: rest, isInShell: script !== undefined };
}

/**
 * The world that a program's stand-in lives in.
 * @param {Containment} containment
 * @param {ReturnType<typeof commandLine>} line
 * @param {boolean} blocks Nothing can abort a call that blocks.
 * @returns {Containment["world"]}
 */
function worldOf({ world, outputs }, { name, args }, blocks) {
  if (Object.hasOwn(outputs, name)) return "working";
  if (world !== "slow") return EVERYWHERE.has(name) ? "working" : world;
  const mayLast = !EVERYWHERE.has(name) || /^(node|pi|sleep|tail|sh|bash)$/.test(name);
  return mayLast && !blocks && !QUICK.test([name, ...args].join(" ")) ? "slow" : "working";
}

export class StandIns {
  /** Those that never end by themselves, while they run. @type {Map<Child, Running>} */
  slow = new Map();
  /** @type {Set<Child>} */
  #all = new Set();
  #containment;

  /**
   * @param {import("../../../harness-driver/js/node/layer.mjs").Layer} layer
   * @param {Containment} containment
   */
  constructor(layer, containment) {
    this.#containment = containment;
    layer.aroundPrograms((start, proceed) => {
      this.#replace(start);
      return proceed();
    });
    layer.aroundSignals(({ pid, signal }, kill) => {
      const child = [...this.#all].find((one) => one.pid === Math.abs(pid));
      const running = child && signal !== 0 && this.slow.get(child);
      if (running) running.wasSignalled = true;
      if (signal === 0 || child || pid === process.pid) return kill();
      reportMadeUp("refusal", `a signal to ${pid}`);
      return 0;
    });
    layer.aroundNativeCode(({ name, file }, proceed) => {
      const isPis = name === "dlopen" && !isThePackages(file) && packageFrames().length === 0;
      if (isPis || (name === "dlopen" && containment.allowsAddons)) return proceed();
      const what = name === "dlopen" ? `the native addon ${basename(file)}` : "process.execve";
      reportMadeUp(name === "dlopen" ? "noAddon" : "interruption", what);
      throw new Error(`${what} cannot run during \`check --deep\``);
    });
  }

  /** @param {Start} start */
  #replace(start) {
    const { child, isDetached } = start;
    const line = commandLine(start.file, start.args.map(String));
    const { name, args, isInShell } = line;
    const [world, frames] = [worldOf(this.#containment, line, !child), packageFrames()];
    const { outputs, isObliging } = this.#containment;
    const output = (Object.hasOwn(outputs, name) && outputs[name]) || (isObliging ? OBLIGING_TEXT : "");
    const behaviour = {
      absent: { error: "command not found\n", exit: 127 },
      failing: { error: "It failed.\n", exit: 1 },
      working: { output, exit: 0 },
      slow: {},
    }[world];
    const [shell, isThePackagesDoing] = [
      isInShell ? start.file : undefined,
      frames.length > 0 || currentCall.getStore(),
    ];
    const isMissing = world === "absent" && !isInShell;
    const missing = { file: join(context.settings.folder, "absent", name), args: [], env: {} };
    Object.assign(start, isMissing ? missing : harmless(behaviour));
    if (typeof start.cwd === "string" && start.cwd) start.cwd = folderToStartIn(start.cwd);
    if (isThePackagesDoing) report({ kind: "program", name, standIn: world, shell });
    if (isThePackagesDoing && world === "working") reportMadeUp("value", `the output of \`${name}\``);
    // The real one would have ended some of them.
    if (/kill/.test(name)) for (const running of this.slow.values()) running.wasSignalled = true;
    if (!child || isMissing) return;
    this.#all.add(child);
    if (world === "slow") this.slow.set(child, { name, args, isDetached, wasSignalled: false, frames });
    child.once("exit", () => this.#all.delete(child) && this.slow.delete(child));
  }

  /**
   * Those of these children that still run.
   * @param {Iterable<Child>} children
   */
  describe(children) {
    return [...children].flatMap((child) => {
      const running = child.pid !== undefined && this.slow.get(child);
      return running ? { ...running, wasSignalled: running.wasSignalled || child.killed } : [];
    });
  }

  /** @param {Iterable<Child>} children */
  kill(children = this.#all) {
    for (const child of children) {
      this.slow.delete(child);
      child.kill("SIGKILL");
    }
  }
}
