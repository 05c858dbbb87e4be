// Lets a minute pass between two turns, so that a clock in the system prompt shows whatever its precision.
import { context } from "./sightings.mjs";

const STEP_MS = 61_000;

export class PassingMinutes {
  #offset = 0;
  #isBuildingPrompt = false;

  constructor() {
    // At other times a shift would upset locks and timeouts.
    context.aroundTime((dial, real) => (dial === "date" && this.#isBuildingPrompt ? real() + this.#offset : undefined));
    context.around(context.pi.ExtensionRunner.prototype, "emitBeforeAgentStart", (_runner, emit) => {
      this.#isBuildingPrompt = true;
      return emit().finally(() => {
        this.#isBuildingPrompt = false;
      });
    });
  }

  /** Stays within the hour, since a prompt that holds only the date is stable enough. */
  passMinute() {
    const forwards = this.#offset === 0 ? new Date().getMinutes() < 45 : this.#offset > 0;
    this.#offset += forwards ? STEP_MS : -STEP_MS;
  }
}
