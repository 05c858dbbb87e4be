// Programs that show whose `fetch` this is. Pi's command line installs its own, so `rpc` mode is the oracle.

/** The options of the dispatcher that a request would go through. */
function options() {
  const dispatcher = globalThis[Symbol.for("undici.globalDispatcher.2")];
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
  "the dispatcher's timeout": () => options().flatMap((one) => one?.headersTimeout ?? []),
};
