// Waits for the package's tools, commands and handlers as a user would, and lets none of them hold up the exploration.
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { ask } from "../helpers/asker.mjs";
import { context, report, reportMadeUp } from "../sightings.mjs";

/** @typedef {import("../parts.mjs").Call} Call */
/** @typedef {import("../../../harness-driver/js/node/creations.mjs").Creation} Creation */

/** How long an impatient user lets a tool run. */
const IMPATIENCE_MS = 150;
/** How often a call that has not ended is looked at. */
const LOOK_MS = 25;
/** Work that never lets Node rest gets this much more time. */
const BUSY_MS = 6000;

const { eventLoopUtilization } = performance;

/**
 * Only the time in which Node has nothing to do counts, so that slow loading or a busy machine is no delay.
 * @param {Promise<unknown>} work
 * @param {number} ms
 * @param {() => void} [meanwhile]
 */
async function endsWithin(work, ms, meanwhile) {
  let hasEnded = false;
  /** @type {(value?: unknown) => void} */
  let wake = () => {};
  const end = () => {
    hasEnded = true;
    wake();
  };
  work.then(end, end);
  const start = eventLoopUtilization();
  for (
    let spent = { idle: 0, active: 0 };
    spent.idle < ms && spent.active < BUSY_MS;
    spent = eventLoopUtilization(start)
  ) {
    if (spent.idle >= LOOK_MS) meanwhile?.();
    /** @type {NodeJS.Timeout | undefined} */
    let timer;
    await new Promise((resolve) => {
      wake = resolve;
      timer = setTimeout(resolve, LOOK_MS);
    });
    clearTimeout(timer);
    if (hasEnded) return true;
  }
  return false;
}

/**
 * What Pi would miss in a tool's result, if anything.
 * @param {any} result
 */
function lackOf(result) {
  if (!Array.isArray(result?.content)) return "it returned no `content` list";
  const isBlock = (/** @type {any} */ block) =>
    typeof block?.type === "string" && (block.type !== "text" || typeof block.text === "string");
  return result.content.every(isBlock) ? undefined : "it returned a content block with no `type`, or with no `text`";
}

export class Work {
  /** Whether the user aborts the next tool soon after it starts. */
  isImpatient = false;
  #standIns;
  #containment;
  /** What the package has made, each with the number of the call that made it. @type {Map<Creation, number>} */
  #creations = new Map();

  /**
   * @param {import("./programs.mjs").StandIns} standIns
   * @param {import("../probe.generated.js").Containment} containment
   * @param {() => number | undefined} callNumber That of the call which the present code belongs to.
   */
  constructor(standIns, containment, callNumber) {
    this.#standIns = standIns;
    this.#containment = containment;
    context.watchCreations((creation) => {
      if (creation.places.length > 0 || creation.child || creation.target instanceof Worker)
        this.#creations.set(creation, callNumber() ?? 0);
    });
  }

  /** @param {Call} [call] */
  #live(call) {
    for (const creation of this.#creations.keys()) if (!creation.isLive()) this.#creations.delete(creation);
    return [...this.#creations].filter(([, number]) => !call || number === call.number).map(([creation]) => creation);
  }

  /** @type {import("../parts.mjs").Supervisor} */
  supervise = async (call, running) => {
    const { role, name } = call.part;
    const { patienceMs, world } = this.#containment;
    const isImpatient = role === "tool" && this.isImpatient;
    const hurry = isImpatient || world === "slow" ? undefined : () => this.#skipWait(call);
    let hasEnded = await endsWithin(running, isImpatient ? IMPATIENCE_MS : patienceMs, hurry);
    for (let waited = 0; !hasEnded && waited < BUSY_MS && this.#isAtWork(call); waited += patienceMs)
      hasEnded = await endsWithin(running, patienceMs, hurry);
    if (!hasEnded) {
      if (role !== "tool") return this.#giveUp(call);
      await this.#abort(call, running);
    }
    const lack = role === "tool" && lackOf(await running);
    if (!lack) return running;
    report({ kind: "unusable", tool: name, lack });
    // Pi would choke on it later, which is the same fault.
    throw new Error(lack);
  };

  /**
   * Another extension's tool, which asks the model while its own call is under way.
   * @type {typeof ask}
   */
  askModel = async (...args) => {
    let wasSent = false;
    const stopWatching = context.watchRequests(() => {
      wasSent = true;
    });
    const [answer, { model }] = [ask(...args), args[4]];
    const hasEnded = await endsWithin(answer, this.#containment.patienceMs).finally(stopWatching);
    // A request that has been sent is only slow.
    if (hasEnded || wasSent) return answer;
    report({ kind: "stuck", part: { role: "model", name: `${model?.provider}/${model?.id}` } });
    throw new Error("The model did not answer.");
  };

  /**
   * Whether a thread or a quick stand-in is working for a call, while this thread is idle.
   * @param {Call} call
   */
  #isAtWork(call) {
    return this.#live(call).some(({ child, target }) =>
      child ? !this.#standIns.slow.has(child) : target instanceof Worker,
    );
  }

  /**
   * Fires the next timer of a call that has nothing else to wait for.
   * @param {Call} call
   */
  #skipWait(call) {
    const live = this.#live(call);
    const timers = live.filter(({ fire, dueAt }) => fire && dueAt !== undefined);
    const [next] = timers.sort((one, other) => Number(one.dueAt) - Number(other.dueAt));
    if (!next || live.some(({ isWork }) => isWork)) return;
    reportMadeUp("refusal", "a wait that was cut short");
    next.stop?.();
    setImmediate(() => next.fire?.());
  }

  /** @param {Call} call */
  #childrenOf(call) {
    return this.#live(call).flatMap(({ child }) => child ?? []);
  }

  /**
   * @param {Call} call
   * @param {Promise<unknown>} running
   */
  async #abort(call, running) {
    const [tool, children] = [call.part.name, this.#childrenOf(call)];
    call.args[4]?.abort?.();
    const hasEnded = await endsWithin(running, 0.75 * this.#containment.patienceMs);
    // A program may be told to end a moment after the tool has returned.
    if (hasEnded && this.#standIns.describe(children).some((one) => !one.wasSignalled)) await sleep(IMPATIENCE_MS * 2);
    report({ kind: "afterAbort", tool, hasEnded, programs: this.#standIns.describe(children) });
    this.#standIns.kill(children);
    if (hasEnded) return;
    reportMadeUp("interruption", `the end of \`${tool}\``);
    throw new Error("Operation aborted");
  }

  /** @param {Call} call */
  #giveUp(call) {
    const isActive = process.getActiveResourcesInfo().some((name) => !/^(Pipe|TTY)Wrap$/.test(name));
    if (!isActive && this.#live().length === 0) return void report({ kind: "stuck", part: call.part });
    reportMadeUp("interruption", `the end of the ${call.part.role} \`${call.part.name}\``);
    this.#standIns.kill(this.#childrenOf(call));
  }
}
