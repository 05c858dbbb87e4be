// Lets a socket reach only the scripted model and this process. The engine's mock of HTTP sits above this.
import dgram from "node:dgram";
import net from "node:net";
import { join, resolve } from "node:path";
import { context, packageFrames, reportMadeUp } from "../sightings.mjs";
import { isWritable } from "./files.mjs";

const LOOPBACK = "127.0.0.1";

/**
 * The options of a call of `connect` or `listen`, in any of its forms.
 * @param {any[]} args
 * @returns {{ port?: unknown, host?: unknown, path?: string }}
 */
function optionsOf(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  if (typeof first === "object" && first !== null) return first;
  const isPath = typeof first === "string" && Number.isNaN(Number(first));
  return isPath ? { path: first } : { port: first, host: typeof second === "string" ? second : undefined };
}

/** @type {(args: any[], options: object) => void} */
const replaceOptions = (args, options) =>
  void args.splice(0, Infinity, options, ...args.flat().filter((arg) => typeof arg === "function"));

export function containSockets() {
  const modelPort = Number(new URL(String(context.config.modelOrigin)).port);
  /** @type {Set<net.Server>} */
  const servers = new Set();
  const isOwnPort = (/** @type {number} */ port) =>
    port === modelPort ||
    [...servers].some((server) => /** @type {net.AddressInfo | null} */ (server.address())?.port === port);

  context.around(net.Server.prototype, "listen", (server, listen, args) => {
    const { path, port } = optionsOf(args);
    servers.add(server);
    if (path && isWritable(resolve(path))) return listen();
    // Any other address could be taken, or be reached from outside.
    if (path || Number(port) > 0) reportMadeUp("the address of a server");
    replaceOptions(
      args,
      path ? { path: join(context.settings.folder, `socket-${servers.size}`) } : { port: 0, host: LOOPBACK },
    );
    return listen();
  });
  context.around(net.Socket.prototype, "connect", (_socket, connect, args) => {
    const { path, port, host = "localhost" } = optionsOf(args);
    if (path && isWritable(resolve(path))) return connect();
    if (!path && isOwnPort(Number(port)) && /^(localhost|127\.0\.0\.1)$/.test(String(host))) {
      replaceOptions(args, { ...optionsOf(args), host: LOOPBACK });
      return connect();
    }
    if (packageFrames().length > 0) reportMadeUp("a refused connection");
    replaceOptions(args, { path: join(context.settings.folder, "no-server") });
    return connect();
  });
  context.around(dgram.Socket.prototype, "send", (_socket, _send, args) => {
    if (typeof args.at(-1) === "function") process.nextTick(args.at(-1), null, 0);
  });
  context.around(dgram.Socket.prototype, "bind", (_socket, bind, args) => {
    replaceOptions(args, { port: 0, address: "localhost" });
    return bind();
  });
}
