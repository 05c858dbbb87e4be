// Watches the package's tools and commands at work, and lets none of them hold up the exploration.
import { AsyncLocalStorage } from "node:async_hooks";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { handling } from "../neighbours.mjs";
import { context, packageFrames, report, reportMadeUp, sourceAt } from "../sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ToolDefinition} Definition */
/** @typedef {{ tool: string, reads: Map<string, number> }} Call */

/** After this long the user aborts a tool, or sooner if the step says so, and gives up on a command. */
const PATIENCE_MS = 2000;
const IMPATIENCE_MS = 300;
/** How long work may go on after an abort. */
const GRACE_MS = 1500;

/** @type {AsyncLocalStorage<Call>} */
const calls = new AsyncLocalStorage();
/** Who last replaced each file, and when. @type {Map<string, { call: Call, at: number }>} */
const writes = new Map();
let accesses = 0;
let isNoting = false;

/** @type {Parameters<typeof import("./files.mjs").containFiles>[1]} */
export function onFileAccess(access, path) {
  if (isNoting || !path.startsWith(`${context.settings.folder}/`) || path.includes("/node_modules/")) return;
  isNoting = true;
  try {
    noteAccess(access, path);
  } finally {
    isNoting = false;
  }
}

/** @type {typeof onFileAccess} */
function noteAccess(access, path) {
  const [call, at] = [calls.getStore(), ++accesses];
  if (path.endsWith(".json") && (access !== "look" || !existsSync(path))) {
    const frames = packageFrames();
    if (frames.length > 0)
      report(access === "replace" ? { kind: "settingsWritten", path, frames } : { kind: "settingsRead", path });
  }
  if (call && access === "read") call.reads.set(path, at);
  if (!call || access !== "replace") return;
  const last = writes.get(path);
  if (last && last.call !== call && last.at > (call.reads.get(path) ?? Infinity)) {
    report({ kind: "lostUpdate", tool: call.tool, path, frames: packageFrames() });
  }
  writes.set(path, { call, at });
}

/** @param {unknown} error */
function isSlip(error) {
  if (!(error instanceof TypeError || error instanceof ReferenceError)) return false;
  // `fetch` fails with a TypeError, a bad address is the caller's fault, and a tool may throw one on purpose.
  const isReport = error.cause !== undefined || /^ERR_INVALID_(URL|ARG_VALUE)/.test(String(Reflect.get(error, "code")));
  return !isReport && !/new (Type|Reference)Error/.test(sourceAt(packageFrames(String(error.stack))[0]));
}

/**
 * What is wrong with a tool's result, if anything.
 * @param {any} result
 */
function malformation(result) {
  if (!Array.isArray(result?.content)) return "it returned no `content` list";
  const isBlock = (/** @type {any} */ block) =>
    typeof block?.type === "string" && (block.type !== "text" || typeof block.text === "string");
  return result.content.every(isBlock) ? undefined : "it returned a content block with no `type`, or with no `text`";
}

/** @type {(work: Promise<unknown>, ms: number) => Promise<boolean>} */
async function endsWithin(work, ms) {
  const timer = new AbortController();
  const ended = () => true;
  try {
    return await Promise.race([work.then(ended, ended), sleep(ms, false, { signal: timer.signal })]);
  } finally {
    timer.abort();
  }
}

export class Work {
  /** Whether the user aborts the next tool soon after it starts. */
  isImpatient = false;
  #standIns;
  /** @type {import("../../../harness-driver/js/node/creations.mjs").Creation[]} */
  #creations = [];

  /** @param {Set<import("./programs.mjs").StandIn>} standIns */
  constructor(standIns) {
    this.#standIns = standIns;
    context.watchCreations((creation) => void (creation.places.length > 0 && this.#creations.push(creation)));
  }

  /** @param {Definition} definition */
  watchTool(definition) {
    const { execute, name } = definition;
    Reflect.set(definition, "execute", async (/** @type {Parameters<Definition["execute"]>} */ ...args) => {
      const run = async () => execute.apply(definition, args);
      const earlier = new Set(this.#standIns);
      const running = handling.run(true, () => calls.run({ tool: name, reads: new Map() }, run));
      if (!(await endsWithin(running, this.isImpatient ? IMPATIENCE_MS : PATIENCE_MS))) {
        await this.#abort(name, running, earlier, () => args[4].abort());
      }
      const result = await running.catch((error) => {
        if (isSlip(error))
          report({ kind: "toolCrash", tool: name, error: String(error), frames: packageFrames(String(error.stack)) });
        throw error;
      });
      const error = malformation(result);
      if (!error) return result;
      report({ kind: "toolCrash", tool: name, error, frames: [] });
      // Pi would choke on it later, which is the same fault.
      throw new Error(error);
    });
  }

  /**
   * @param {string} tool
   * @param {Promise<unknown>} running
   * @param {Set<unknown>} earlier The stand-ins that were there before the call.
   * @param {() => void} abort
   */
  async #abort(tool, running, earlier, abort) {
    const started = [...this.#standIns].filter((standIn) => !earlier.has(standIn));
    abort();
    const hasEnded = await endsWithin(running, GRACE_MS);
    // A detached program is meant to go on, and one that was signalled may be given time to end.
    const isIgnored = (/** @type {(typeof started)[number]} */ one) =>
      this.#standIns.has(one) && !one.child.killed && !(hasEnded && one.isDetached);
    if (hasEnded && started.some(isIgnored)) await sleep(IMPATIENCE_MS);
    const left = started.find(isIgnored);
    if (left || !hasEnded)
      report({ kind: "abortIgnored", tool, program: left?.program, hasEnded, frames: left?.frames ?? [] });
    for (const { child } of started) child.kill("SIGKILL");
    if (hasEnded) return;
    reportMadeUp(`the end of ${tool}`);
    throw new Error("Operation aborted");
  }

  /**
   * @template {{ name: string, handler: (...args: any[]) => unknown }} Command
   * @param {Command} command
   * @returns {Command}
   */
  watchedCommand(command) {
    const handler = async (/** @type {any[]} */ ...args) => {
      const running = handling.run(true, async () => command.handler(...args));
      if (await endsWithin(running, PATIENCE_MS)) return running;
      this.#creations = this.#creations.filter((creation) => creation.isLive());
      const mayEnd =
        this.#creations.length > 0 || process.getActiveResourcesInfo().some((name) => !/^(Pipe|TTY)Wrap$/.test(name));
      if (mayEnd) reportMadeUp(`the end of /${command.name}`);
      else report({ kind: "stuck", command: command.name });
    };
    return { ...command, handler };
  }
}
