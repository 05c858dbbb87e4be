// Reports what the extensions publish on Pi's event bus.
import { aroundMethod } from "../node/wrap.mjs";
import { plain } from "../plain.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").EventBus} EventBus */

export class Bus {
  #channel;
  /** @type {WeakSet<EventBus>} */
  #watched = new WeakSet();
  #isTheTests = false;
  #isIgnored = false;

  /** @param {import("../channel.mjs").Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  ignore() {
    this.#isIgnored = true;
  }

  /** @param {EventBus} bus */
  watch(bus) {
    if (this.#watched.has(bus)) return bus;
    this.#watched.add(bus);
    aroundMethod(bus, "emit", (_bus, emit, [channel, data]) => {
      if (!this.#isTheTests && !this.#isIgnored)
        this.#channel.send("bus", { channel: String(channel), data: plain(data) ?? null });
      this.#isTheTests = false;
      return emit();
    });
    return bus;
  }

  /**
   * Pi's command line makes its buses itself, and shows them only through a loader's private members.
   * @param {object} loader
   * @param {(path: string) => boolean} isOurs Tells the parent's loaders from those of child agents.
   */
  watchLoader(loader, isOurs) {
    const [bus, paths] = [Reflect.get(loader, "eventBus"), Reflect.get(loader, "additionalExtensionPaths")];
    if (typeof bus?.emit !== "function" || !Array.isArray(paths)) this.#channel.send("noBus", {});
    else if (paths.some(isOurs)) this.watch(bus);
  }

  /**
   * Publishes for the test, which is not recorded.
   * @param {Pick<EventBus, "emit">} events
   * @param {string} channel
   * @param {unknown} data
   */
  emit(events, channel, data) {
    this.#isTheTests = true;
    try {
      events.emit(channel, data);
    } finally {
      this.#isTheTests = false;
    }
  }
}
