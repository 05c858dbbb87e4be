// Carries requests to the scripted model over the bridge, since HTTP is a fifth of a short session.
//
// Pi's provider still builds each request and parses each stream. An extension that watches HTTP
// gets the real socket.
import { hasSubscribers } from "node:diagnostics_channel";

/** A larger body costs more to quote than HTTP does. */
const MAX_BODY_LENGTH = 100_000;

/** What an extension would replace in order to watch or redirect requests. */
const TRANSPORT = ["fetch", Symbol.for("undici.globalDispatcher.1"), Symbol.for("undici.globalDispatcher.2")];

/** Where tracing libraries listen. */
const CHANNELS = ["create", "bodySent", "headers", "trailers", "error"].map((event) => `undici:request:${event}`);

/** @typedef {typeof import("../../harness-driver/js/index.mjs")} Bridge */

export class Shortcut {
  /** Where the present session's scripted model listens. @type {string | null} */
  origin = null;
  #bridge;
  #channel;
  #transport = TRANSPORT.map((key) => Reflect.get(globalThis, key));

  /**
   * @param {Bridge} bridge
   * @param {import("../../harness-driver/js/channel.mjs").Channel} channel
   */
  constructor(bridge, channel) {
    this.#channel = channel;
    this.#bridge = bridge;
  }

  /** @param {import("../../harness-driver/js/bridge.mjs").Pi} pi */
  install(pi) {
    this.#bridge.around(pi.ModelRuntime.prototype, "streamSimple", (_runtime, stream, args) => {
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
    const isReplaced = TRANSPORT.some((key, index) => Reflect.get(globalThis, key) !== this.#transport[index]);
    return isReplaced || CHANNELS.some((name) => hasSubscribers(name));
  }

  /** @type {typeof fetch} */
  #fetch = async (url, init = {}) => {
    const { method, body, signal } = init;
    const isSmall = typeof body === "string" && body.length <= MAX_BODY_LENGTH;
    const isPlain = isSmall && method === "POST" && this.#serves(url) && !signal?.aborted;
    if (!isPlain || this.#isWatched()) return fetch(url, init);
    const headers = Object.fromEntries(init.headers instanceof Headers ? init.headers : new Headers(init.headers));
    const asked = this.#channel.ask("model", { path: new URL(String(url)).pathname, headers, body });
    const outcome = await unlessAborted(asked, signal);
    if ("repost" in outcome) return fetch(url, { ...init, headers: { ...headers, ...outcome.repost } });
    return new Response(outcome.events, {
      headers: {
        connection: "close",
        "content-length": String(Buffer.byteLength(outcome.events)),
        "content-type": "text/event-stream",
        date: new Date().toUTCString(),
      },
    });
  };
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal | null | undefined} signal
 * @returns {Promise<T>}
 */
function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    void promise.then(resolve).finally(() => signal?.removeEventListener("abort", abort));
  });
}
