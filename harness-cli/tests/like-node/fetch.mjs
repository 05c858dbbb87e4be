// Programs that show whose `fetch` this is. Pi's command line installs its own, so `rpc` mode is the oracle.
import { once } from "node:events";
import http from "node:http";

const DISPATCHER = Symbol.for("undici.globalDispatcher.2");

/** The options of the dispatcher that a request would go through. */
function options() {
  const dispatcher = globalThis[DISPATCHER];
  const parts = Object.getOwnPropertySymbols(dispatcher ?? {}).map((key) => dispatcher[key]);
  return parts.flatMap((part) => Object.getOwnPropertySymbols(part ?? {}).map((key) => part[key]));
}

export const rows = {
  "the source of fetch and its classes": () => [fetch, Response, Headers, WebSocket].map((one) => String(one).length),
  "what fetch asks of a dispatcher": async () => {
    let methods;
    const dispatch = (_options, handler) => {
      methods = Object.keys(handler).sort();
      throw new Error("seen");
    };
    await fetch("http://a.test/", { dispatcher: { dispatch } }).catch(() => {});
    return methods;
  },
  "undici's one timer goes on in each session": async () => {
    const server = http.createServer();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const origin = `http://127.0.0.1:${server.address().port}`;
    try {
      await globalThis[DISPATCHER].request({ origin, path: "/", method: "GET", headersTimeout: 1 });
    } finally {
      server.close().closeAllConnections();
    }
  },
  "the dispatcher's timeout": () => options().flatMap((one) => one?.headersTimeout ?? []),
};
