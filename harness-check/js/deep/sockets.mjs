// Lets a socket reach only the scripted model and this thread. The engine's mock of HTTP sits above this.
import { basename, join, resolve } from "node:path";
import { threadId } from "node:worker_threads";
import { context, packageFrames, reportMadeUp } from "../sightings.mjs";
import { isWritable } from "./files.mjs";

const LOOPBACK = "127.0.0.1";

/** @param {import("../../../harness-driver/js/node/layer.mjs").Layer} layer */
export function containSockets(layer) {
  const { folder } = context.settings;
  const modelPort = Number(new URL(String(context.config.modelOrigin)).port);
  /** @type {Set<import("node:net").Server>} */
  const servers = new Set();
  /** Windows keeps such sockets apart from files, under names that all programs share. @param {string} name */
  const socketPath = (name) =>
    process.platform === "win32" ? join("\\\\.\\pipe", basename(folder), name) : join(folder, name);
  const isOwnPort = (/** @type {number} */ port) =>
    port === modelPort || [...servers].some((server) => Object(server.address()).port === port);

  layer.aroundServers((call, listen) => {
    const { path, port, exclusive } = call.options;
    servers.add(call.server);
    if (path && isWritable(resolve(path))) return listen();
    // Any other address could be taken, or be reached from outside.
    if (path || Number(port) > 0) reportMadeUp("refusal", "the address of a server");
    call.options = path
      ? { path: socketPath(`socket-${threadId}-${servers.size}`) }
      : { port: 0, host: LOOPBACK, exclusive };
    return listen();
  });
  layer.aroundConnections((call, connect) => {
    const { path, port, host = "localhost", lookup } = call.options;
    if (path && isWritable(resolve(path))) return connect();
    // The mock leads a name to its own port by a lookup of its own.
    if (!path && isOwnPort(Number(port)) && (lookup || layer.isLoopback(host))) {
      if (!lookup) call.options = { ...call.options, host: LOOPBACK };
      return connect();
    }
    if (packageFrames().length > 0) reportMadeUp("refusal", "a refused connection");
    call.options = { path: socketPath("no-server") };
    return connect();
  });
  layer.aroundDatagrams(({ name, args }, proceed) => {
    const callback = args.findLast((arg) => typeof arg === "function");
    if (name === "send") return callback && process.nextTick(callback, null, 0);
    if (name === "bind") args.splice(0, Infinity, { port: 0, address: "localhost" }, ...(callback ? [callback] : []));
    return proceed();
  });
}
