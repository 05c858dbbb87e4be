// Lets a minute pass between two turns, so that a clock in the system prompt shows whatever its precision.
const STEP_MS = 61_000;

export class Clock {
  #real = Date;
  #offset = 0;
  #shifted = new Proxy(Date, {
    apply: () => new this.#real(this.#now()).toString(),
    construct: (real, args, target) => Reflect.construct(real, args.length > 0 ? args : [this.#now()], target),
    get: (real, name) => (name === "now" ? () => this.#now() : Reflect.get(real, name)),
  });

  #now() {
    return this.#real.now() + this.#offset;
  }

  /** Stays within the hour, since a prompt that holds only the date is stable enough. */
  passMinute() {
    const forwards = this.#offset === 0 ? new this.#real().getMinutes() < 45 : this.#offset > 0;
    this.#offset += forwards ? STEP_MS : -STEP_MS;
  }

  /** Shifts the time while handlers build the prompt. At other times it would upset locks and timeouts. */
  resume() {
    if (this.#offset !== 0) globalThis.Date = this.#shifted;
  }

  suspend() {
    if (globalThis.Date === this.#shifted) globalThis.Date = this.#real;
  }
}
