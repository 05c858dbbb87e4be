// Sends every connection that would leave this machine to a port of ours, whichever client makes it.

import dgram from "node:dgram";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import dns from "node:dns";
import http from "node:http";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import tls from "node:tls";

/**
 * Where a connection was meant to go.
 * @typedef {{ host: string, port: number, isSecure: boolean, client: net.Socket }} Destination
 */

/** What every name resolves to. It looks public, since guards against request forgery refuse the reserved ranges. */
const ADDRESSES = { 4: "93.184.215.14", 6: "2606:2800:21f:cb07:6820:80da:af6b:8b2c" };
const UNDICI_CONNECTS = "undici:client:beforeConnect";

/** What clients ask of a TLS socket. */
const SECURE = {
  encrypted: true,
  authorized: true,
  alpnProtocol: "http/1.1",
  getPeerCertificate: () => ({}),
  getProtocol: () => "TLSv1.3",
  getSession: () => undefined,
  isSessionReused: () => false,
  setServername: () => {},
  disableRenegotiation: () => {},
};

/** @param {string} host */
export const isLoopback = (host) =>
  /^(localhost\.?|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1?\]?|\[?::ffff:127(\.\d+){3}\]?)$/i.test(host);

/**
 * The options of a call of `connect`, in any of its forms, and its callback.
 * @param {any[]} args
 */
function connectOptions(args) {
  const given = Array.isArray(args[0]) ? args[0] : args;
  const [first, second] = given;
  const plain =
    typeof first === "object"
      ? {}
      : Number.isNaN(Number(first))
        ? { path: first }
        : { port: first, host: typeof second === "string" ? second : undefined };
  return {
    options: { ...given.find((arg) => typeof arg === "object"), ...plain },
    callback: given.find((arg) => typeof arg === "function"),
  };
}

export class Network {
  /** Whether an HTTP client is opening a connection. Other protocols on loopback are left alone. */
  #isHttp = false;
  #isDirect = false;
  #noteHttp = () => {
    this.#isHttp = true;
    queueMicrotask(() => (this.#isHttp = false));
  };
  #ownPorts;

  /**
   * @param {Pick<import("../plug-ins.mjs").Context<any>, "around">} context
   * @param {number[]} ownPorts Connections to these, on loopback, are left alone.
   * @param {(destination: Destination) => number} divert Gives the port that takes the connection.
   */
  constructor({ around }, ownPorts, divert) {
    this.#ownPorts = ownPorts;
    subscribe(UNDICI_CONNECTS, this.#noteHttp);
    for (const agent of [http.Agent.prototype, https.Agent.prototype]) {
      around(agent, "createConnection", (_agent, connect) => {
        this.#noteHttp();
        return connect();
      });
    }
    const { connect } = net.Socket.prototype;
    /** @type {(client: net.Socket, options: any, isSecure: boolean) => net.Socket} */
    const redirect = (client, { host, port }, isSecure) =>
      Reflect.apply(connect, client, [
        { host: "127.0.0.1", port: divert({ host: host ?? "localhost", port: Number(port), isSecure, client }) },
      ]);
    around(net.Socket.prototype, "connect", (client, proceed, args) => {
      const { options, callback } = connectOptions(args);
      if (!this.#diverts(options) || (client instanceof tls.TLSSocket && isLoopback(options.host ?? "localhost")))
        return proceed();
      return redirect(callback ? client.once("connect", callback) : client, options, false);
    });
    around(tls, "connect", (_tls, proceed, args) => {
      const { options, callback } = connectOptions(args);
      if (options.socket || !this.#diverts(options)) return proceed();
      const client = Object.assign(new net.Socket(), SECURE).once("connect", () => client.emit("secureConnect"));
      return redirect(callback ? client.once("secureConnect", callback) : client, options, true);
    });
    around(dgram.Socket.prototype, "send", (socket, send, args) => {
      const address = args.findLast((arg, index) => index > 1 && typeof arg === "string");
      return address && !isLoopback(address)
        ? void process.nextTick(() => args.find((arg) => typeof arg === "function")?.call(socket, null, 0))
        : send();
    });
    answerLookups(around);
    syncBuiltinESMExports();
  }

  /** @param {{ host?: string, port?: unknown, path?: string }} options */
  #diverts({ host, port, path }) {
    const isHttp = this.#isHttp;
    this.#isHttp = false;
    if (this.#isDirect || (path && !port)) return false;
    return !isLoopback(host ?? "localhost") || (isHttp && !this.#ownPorts.includes(Number(port)));
  }

  /**
   * Lets `open` reach the real loopback.
   * @template T
   * @param {() => T} open
   */
  directly(open) {
    this.#isDirect = true;
    try {
      return open();
    } finally {
      this.#isDirect = false;
    }
  }

  close() {
    unsubscribe(UNDICI_CONNECTS, this.#noteHttp);
  }
}

/** @param {import("../plug-ins.mjs").Context<any>["around"]} around */
function answerLookups(around) {
  const isRemoteName = (/** @type {unknown} */ name) =>
    typeof name === "string" && !net.isIP(name) && !isLoopback(name);
  /** @type {(method: string, options: any) => unknown} */
  const answer = (method, options) => {
    const family = method === "resolve6" || options === "AAAA" || (options?.family ?? options) === 6 ? 6 : 4;
    const found = { address: ADDRESSES[family], family };
    if (method === "lookup") return options?.all ? [found] : found;
    return /^resolve[46]?$/.test(method) && (typeof options !== "string" || /^A+$/.test(options))
      ? [found.address]
      : [];
  };
  for (const [owner, isPromised] of /** @type {[any, boolean][]} */ ([
    [dns, false],
    [dns.Resolver.prototype, false],
    [dns.promises, true],
    [dns.promises.Resolver.prototype, true],
  ])) {
    for (const method of Object.getOwnPropertyNames(owner).filter((name) => /^(lookup$|resolve|reverse)/.test(name))) {
      around(owner, method, (_self, proceed, [name, ...rest]) => {
        if (method === "lookup" && !isRemoteName(name)) return proceed();
        const found = /** @type {any} */ (answer(method, rest[0]));
        if (isPromised) return Promise.resolve(found);
        process.nextTick(rest.at(-1), null, ...(Array.isArray(found) ? [found] : [found.address, found.family]));
      });
    }
  }
}
