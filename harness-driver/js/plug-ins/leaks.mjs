// Reports what the extensions leave running, and stops it in a process that will serve another run.

import { nextTurnOfTheLoop, now, sleep, whatWasPutOff } from "../node/waiting.mjs";

/** @typedef {import("./leaks.generated.js").Messages} Messages */
/** @typedef {import("../node/creations.mjs").Creation} Creation */

/** A one-shot timer that is due this soon gets to fire before the shutdown. */
const SOON_MS = 100;
/** How long a child process gets to end after the shutdown, and a handle to close. */
const PROCESS_GRACE_MS = 200;
const GRACE_MS = 25;

const { getActiveResourcesInfo } = process;

/** @param {Creation} creation */
const describe = ({ kind, what, places }) => ({
  kind,
  what,
  at: places.find((place) => !place.includes("/node_modules/")) ?? places[0],
});

/**
 * @param {import("../plug-ins.mjs").Context<Messages>} context
 * @returns {import("../plug-ins.mjs").PlugIn<Messages>}
 */
export function install({ settings, report, watchCreations }) {
  /** @type {Creation[]} */
  let creations = [];
  let pruneAt = 1000;
  const live = () => (creations = creations.filter((creation) => creation.isLive()));
  const ofExtensions = () => live().filter(({ places }) => places.length > 0);
  const stopWatching = watchCreations((creation) => {
    if (creations.push(creation) > pruneAt) pruneAt = 1000 + 2 * live().length;
  });
  const idlePipes = getActiveResourcesInfo().filter((name) => name === "PipeWrap").length;

  /** Anything that could still run the session's code. */
  function stillAlive() {
    const active = getActiveResourcesInfo();
    const unseen = active.length > idlePipes ? (active.find((name) => name !== "PipeWrap") ?? "a pipe") : undefined;
    const [seen] = live();
    return seen?.child ? "a child process" : (seen?.what ?? unseen);
  }

  let hadRunning = false;
  /** @param {Creation[]} running */
  function reportRunning(running) {
    if (hadRunning || running.length > 0)
      report({ running: running.map((creation) => ({ ...describe(creation), stillRunning: true })) });
    hadRunning = running.length > 0;
  }

  let hasShutDown = false;
  return {
    look: () => hasShutDown || reportRunning(ofExtensions()),

    async beforeShutdown() {
      const soon = ofExtensions().filter(({ dueAt = Infinity }) => dueAt <= now() + SOON_MS);
      if (soon.length === 0) return false;
      const deadline = now() + SOON_MS + 2;
      while (soon.some((timer) => timer.isLive()) && now() < deadline) await sleep(1);
      await whatWasPutOff();
      return true;
    },

    async collect() {
      hasShutDown = true;
      reportRunning([]);
      const start = now();
      const mayStillEnd = (/** @type {Creation} */ { kind }) =>
        now() - start < { process: PROCESS_GRACE_MS, handle: GRACE_MS, timer: 0 }[kind];
      while (ofExtensions().some(mayStillEnd)) await sleep(1);
      for (const creation of ofExtensions()) report({ byAnExtension: describe(creation) });
    },

    async restore() {
      for (let waited = 0; settings.processGoesOn; waited++) {
        for (const creation of live()) creation.stop?.();
        // A chain of promises may be between two file operations, and a timer is listed until its turn is over.
        await nextTurnOfTheLoop();
        const alive = stillAlive();
        if (alive !== undefined && waited > GRACE_MS) report({ forGood: alive });
        if (alive === undefined || waited > GRACE_MS) break;
        if (waited > 0) await sleep(1);
      }
      stopWatching();
    },
  };
}
