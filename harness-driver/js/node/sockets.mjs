// The one place that wraps connections, servers, datagrams and the lookup of names.

import dgram from "node:dgram";
import dns from "node:dns";
import net from "node:net";
import tls from "node:tls";
import { around, together } from "./wrap.mjs";

/**
 * A call of `connect` or `listen`, whichever form its arguments have. A subscriber may give both of these a new value.
 * @typedef {object} Opening
 * @property {{ host?: string, port?: number | string, path?: string } & Record<string, any>} options
 * @property {((...args: any[]) => void) | undefined} callback
 */

/** @param {string} host */
export const isLoopback = (host) =>
  /^(localhost\.?|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1?\]?|\[?::ffff:127(\.\d+){3}\]?)$/i.test(host);

/**
 * @template {object} Extra
 * @param {any} owner
 * @param {string} name
 * @param {(self: any) => Extra} extra
 * @param {(call: Opening & Extra, proceed: () => any) => unknown} subscriber
 */
function aroundOpening(owner, name, extra, subscriber) {
  return around(owner, name, (self, proceed, args) => {
    // `net.connect` passes on its arguments as one list.
    const given = Array.isArray(args[0]) ? args[0] : args;
    const [first, second] = given;
    const address =
      typeof first === "string" && Number.isNaN(Number(first))
        ? { path: first }
        : ["string", "number"].includes(typeof first) && {
            port: first,
            ...(typeof second === "string" && { host: second }),
          };
    const options = { ...given.find((arg) => typeof arg === "object"), ...address };
    const callback = given.find((arg) => typeof arg === "function");
    const call = { ...extra(self), options, callback };
    return subscriber(call, () => {
      if (call.options !== options || call.callback !== callback)
        args.splice(0, Infinity, call.options, ...(call.callback ? [call.callback] : []));
      return proceed();
    });
  });
}

/**
 * Takes each connection over TCP or to a path, also one that will carry TLS.
 * @param {(call: Opening & { socket: net.Socket }, proceed: () => net.Socket) => unknown} subscriber
 */
export const aroundConnections = (subscriber) =>
  aroundOpening(net.Socket.prototype, "connect", (socket) => ({ socket }), subscriber);

/**
 * Takes `tls.connect`, which then makes a connection unless it is given one.
 * @param {(call: Opening, proceed: () => tls.TLSSocket) => unknown} subscriber
 */
export const aroundTls = (subscriber) => aroundOpening(tls, "connect", () => ({}), subscriber);

/** @param {(call: Opening & { server: net.Server }, proceed: () => net.Server) => unknown} subscriber */
export const aroundServers = (subscriber) =>
  aroundOpening(net.Server.prototype, "listen", (server) => ({ server }), subscriber);

/**
 * @param {(call: { name: "bind" | "connect" | "send", socket: dgram.Socket, args: any[] }, proceed: () => any) => unknown} subscriber
 */
export const aroundDatagrams = (subscriber) =>
  together(
    /** @type {const} */ (["bind", "connect", "send"]).map((name) =>
      around(dgram.Socket.prototype, name, (socket, proceed, args) => subscriber({ name, socket, args }, proceed)),
    ),
  );

/**
 * Takes `lookup`, `reverse` and each kind of `resolve`.
 * @param {(call: { name: string, form: "callback" | "promise", args: any[] }, proceed: () => any) => unknown} subscriber
 */
export function aroundLookups(subscriber) {
  /** @type {[any, "callback" | "promise"][]} */
  const owners = [
    [dns, "callback"],
    [dns.Resolver.prototype, "callback"],
    [dns.promises, "promise"],
    [dns.promises.Resolver.prototype, "promise"],
  ];
  return together(
    owners.flatMap(([owner, form]) =>
      Object.getOwnPropertyNames(owner)
        .filter((name) => /^(lookup$|resolve|reverse)/.test(name))
        .map((name) => around(owner, name, (_self, proceed, args) => subscriber({ name, form, args }, proceed))),
    ),
  );
}
