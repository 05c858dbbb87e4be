// Sees HTTP requests being made, and changes nothing about them.

import channels from "node:diagnostics_channel";

// Kept from the start, since a host takes a call of the module's own for an extension's.
const { hasSubscribers, subscribe, unsubscribe } = channels;

/** @typedef {{ method: string, url: string }} Request */

/** Where `fetch`, any copy of undici, and `node:http` tell of a new request. @type {Record<string, (request: any) => Request>} */
const READERS = {
  "undici:request:create": ({ method, origin, path }) => ({ method, url: String(origin).replace(/\/$/, "") + path }),
  "http.client.request.created": (request) => ({
    method: request.method,
    url: `${request.protocol}//${request.getHeader("host") ?? request.host}${request.path}`,
  }),
};

/** @type {Set<[string, (message: any) => void]>} */
const ours = new Set();

/**
 * Calls `listener` while the request is being made, so that `callers` says who makes it.
 * @param {(request: Request) => void} listener
 */
export function watchRequests(listener) {
  /** @type {[string, (message: any) => void][]} */
  const added = Object.entries(READERS).map(([channel, read]) => [channel, ({ request }) => listener(read(request))]);
  for (const one of added) {
    subscribe(...one);
    ours.add(one);
  }
  return () => {
    for (const one of added) {
      unsubscribe(...one);
      ours.delete(one);
    }
  };
}

/** Whether anyone but us listens where tracing libraries do. */
export function othersWatchRequests() {
  for (const one of ours) unsubscribe(...one);
  const any = ["create", "bodySent", "headers", "trailers", "error"].some((event) =>
    hasSubscribers(`undici:request:${event}`),
  );
  for (const one of ours) subscribe(...one);
  return any;
}
