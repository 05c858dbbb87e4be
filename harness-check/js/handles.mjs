// Follows the timers, sockets, watchers and child processes that the package makes.

import { setTimeout as sleep } from "node:timers/promises";
import { context, packageFrames, report } from "./sightings.mjs";

/** @typedef {import("../../harness-driver/js/node/creations.mjs").Creation & { frames: string[], madeAt: number }} Handle */

/** How long a timer that was fired early gets to finish what it awaits. */
const CALLBACK_MS = 1000;

/** How often the harness is told what keeps Node alive. */
const LOOK_MS = 50;

export class Handles {
  /** @type {Handle[]} */
  #all = [];
  #crashes;
  #sessionEndedAt = 0;

  /** @param {import("./crashes.mjs").Crashes} crashes */
  constructor(crashes) {
    this.#crashes = crashes;
    let pruneAt = 1000;
    context.watchCreations((creation) => {
      if (!creation.keepsNodeAlive) return;
      const frames = creation.places.length > 0 || creation.kind !== "timer" ? packageFrames() : [];
      if (creation.child?.pid) report({ kind: "spawned", pid: creation.child.pid, frames });
      if (this.#all.push({ ...creation, frames, madeAt: performance.now() }) < pruneAt) return;
      this.#all = this.#all.filter((handle) => handle.isLive() || handle.keepsNodeAlive?.());
      pruneAt = 1000 + 2 * this.#all.length;
    });
  }

  sessionEnds() {
    this.#sessionEndedAt = performance.now();
  }

  /**
   * Has each of the package's watchers see a change, and fires each of its timers once.
   * @param {boolean} onlyOld Whether to take only those of the sessions that have been replaced.
   * @param {() => void} [onWatchers] Without it, watchers are left alone.
   */
  async fire(onlyOld, onWatchers) {
    const before = onlyOld ? this.#sessionEndedAt : Infinity;
    const chosen = this.#all.filter(({ places, madeAt, isLive }) => places.length > 0 && madeAt < before && isLive());
    const watchers = chosen.flatMap(({ target }) =>
      onWatchers && target?.constructor.name === "FSWatcher" ? target : [],
    );
    const firedAt = performance.now();
    if (watchers.length > 0) onWatchers?.();
    for (const watcher of watchers) {
      try {
        /** @type {import("node:fs").FSWatcher} */ (watcher).emit("change", "change", "alpha.md");
      } catch (error) {
        this.#crashes.note(error);
      }
    }
    // A watcher mostly waits a moment for further changes.
    const timers = [...chosen, ...this.#all.filter(({ madeAt }) => madeAt >= firedAt)].filter(({ fire }) => fire);
    this.#crashes.hurried = true;
    const firing = timers.map(async (timer) => {
      if (!timer.isLive()) return;
      if (timer.dueAt !== undefined) timer.stop?.();
      try {
        await timer.fire?.();
      } catch (error) {
        this.#crashes.note(error, timer.frames);
      }
    });
    const timeLimit = new AbortController();
    await Promise.race([Promise.all(firing), sleep(CALLBACK_MS, undefined, { signal: timeLimit.signal })]);
    timeLimit.abort();
    // Node reports unhandled rejections between turns of its event loop.
    await new Promise(setImmediate);
    this.#crashes.hurried = false;
  }

  /** Called once Pi has shut down. For as long as Node does not exit, it reports why. */
  watchExit() {
    const start = performance.now();
    const describe = (/** @type {Handle} */ { child, what, frames, isWork = false, madeAt, dueAt }) => ({
      what: child ? "a child process" : what,
      frames,
      isWork,
      dueAtMs: dueAt !== undefined && madeAt <= start ? dueAt - start : undefined,
    });
    const look = () => {
      const holders = this.#all.filter((handle) => handle.keepsNodeAlive?.()).map(describe);
      context.report({
        stillAlive: { atMs: performance.now() - start, holders, resources: process.getActiveResourcesInfo() },
      });
    };
    setInterval(look, LOOK_MS).unref();
  }
}
