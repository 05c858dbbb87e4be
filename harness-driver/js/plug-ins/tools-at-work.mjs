// Says when the tools of a reply have got as far as they can without the clock.

import { now, sleep } from "../node/waiting.mjs";

/** How long a tool gets to reach its first timer, or its next. After that it is taken to wait for something else. */
const TIMER_PATIENCE_MS = 3000;
/** How long a program gets to end, when a timer is set as well, such as the one that would kill it. */
const PROGRAM_PATIENCE_MS = 1000;

export class ToolsAtWork {
  #clock;
  #context;
  /** The timers that were pending when the tools began. There is none while no tool runs. @type {Set<number> | undefined} */
  #earlier;
  /** The programs that were started since. @type {(import("../node/creations.mjs").Creation & { until: number })[]} */
  #programs = [];
  #hasGivenUp = false;

  /**
   * @param {import("./clock.mjs").Context} context
   * @param {import("./stopped-clock.mjs").StoppedClock} clock
   */
  constructor(context, clock) {
    this.#clock = clock;
    this.#context = context;
    context.watchCreations((creation) => {
      if (creation.child && this.#earlier) this.#programs.push({ ...creation, until: now() + PROGRAM_PATIENCE_MS });
    });
  }

  /** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api */
  follow(api) {
    api.on("tool_execution_start", () => {
      this.#earlier ??= new Set(this.#clock.pending.keys());
      this.#hasGivenUp = false;
    });
    api.on("turn_end", () => {
      this.#earlier = undefined;
      this.#programs = [];
    });
  }

  async untilTheyNeedTheClock() {
    const deadline = now() + TIMER_PATIENCE_MS;
    while (this.#earlier) {
      this.#hasGivenUp ||= now() > deadline;
      const hasTimer = [...this.#clock.pending.keys()].some((id) => !this.#earlier?.has(id));
      const isRunningProgram = this.#programs.some(
        (one) => now() < one.until && (one.isLive() || one.keepsNodeAlive?.()),
      );
      if ((hasTimer || this.#hasGivenUp) && !isRunningProgram) return;
      await sleep(1);
      await this.#context.catchUpIfBusy();
    }
  }
}
