// Carries a request to the scripted model over the bridge. Pi's provider still builds it, and parses the stream.

/** A larger body costs more to quote than HTTP does. */
const MAX_BODY_LENGTH = 100_000;

/**
 * @param {import("../channel.mjs").Channel} channel
 * @param {Parameters<typeof fetch>[0]} url
 * @param {RequestInit} init
 * @param {(url: Parameters<typeof fetch>[0], init: RequestInit) => Promise<Response>} overSocket
 *   For a large body, and for an answer with a fault, a delay or an open stream.
 */
export async function postOverBridge(channel, url, init, overSocket) {
  const { method, body, signal } = init;
  const isSmall = typeof body === "string" && body.length <= MAX_BODY_LENGTH;
  if (!isSmall || method !== "POST" || signal?.aborted) return overSocket(url, init);
  const headers = Object.fromEntries(init.headers instanceof Headers ? init.headers : new Headers(init.headers));
  const asked = channel.ask("model", { path: new URL(String(url)).pathname, headers, body });
  const outcome = await unlessAborted(asked, signal);
  if ("repost" in outcome) return overSocket(url, { ...init, headers: { ...headers, ...outcome.repost } });
  return new Response(outcome.events, {
    headers: {
      connection: "close",
      "content-length": String(Buffer.byteLength(outcome.events)),
      "content-type": "text/event-stream",
      date: new Date().toUTCString(),
    },
  });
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
