// Carries requests to the scripted model over the bridge, since HTTP is a fifth of a short session.
//
// Pi's provider still builds each request and parses each stream. An extension that watches HTTP
// gets the real socket.

const METHOD = "streamSimple";

/** @typedef {typeof import("../../harness-driver/js/index.mjs")} Bridge */

export class Shortcut {
  static NEEDS = [`ModelRuntime.${METHOD}`];
  /** Where the present session's scripted model listens. @type {string | null} */
  origin = null;
  #bridge;
  #channel;
  #transport;

  /**
   * @param {Bridge} bridge
   * @param {import("../../harness-driver/js/channel.mjs").Channel} channel
   * @param {import("./transport.mjs").Transport | undefined} transport
   */
  constructor(bridge, channel, transport) {
    this.#transport = transport;
    this.#channel = channel;
    this.#bridge = bridge;
  }

  /** @param {import("../../harness-driver/js/pi/bridge.mjs").Pi} pi */
  install(pi) {
    this.#bridge.around(pi.ModelRuntime.prototype, METHOD, (_runtime, stream, args) => {
      const [model, , options] = args;
      if (this.#serves(model.baseUrl) && !options?.fetch) args[2] = { ...options, fetch: this.#fetch };
      return stream();
    });
  }

  /** @param {unknown} url */
  #serves(url) {
    return this.origin !== null && `${url}/`.startsWith(`${this.origin}/`);
  }

  #isWatched() {
    return this.#transport?.isChanged || this.#bridge.othersWatchRequests();
  }

  /** @type {typeof fetch} */
  #fetch = (url, init = {}) =>
    this.#serves(url) && !this.#isWatched()
      ? this.#bridge.postOverBridge(this.#channel, url, init, fetch)
      : fetch(url, init);
}
