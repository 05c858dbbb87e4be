// Sends every connection that would leave this machine to a port of ours, whichever client makes it.
// Only the address changes, so the client's own lookup, TLS and timeouts are Node's.

import { subscribe, unsubscribe } from "node:diagnostics_channel";
import dns from "node:dns";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { isLoopback } from "../node/sockets.mjs";
import { around } from "../node/wrap.mjs";
import { certificateFor } from "./certificate.mjs";

/** @typedef {import("../node/sockets.mjs").Opening["options"]} Options */
/**
 * Where a connection was meant to go.
 * @typedef {object} Destination
 * @property {string} host
 * @property {number} port
 * @property {boolean} isLocal Whether the host is this machine, as far as its lookup has shown.
 * @property {boolean} isHttp Whether a known client of HTTP connects.
 * @property {Options} options As the client gave them.
 * @property {net.Socket} client
 * @property {string} [address] What the lookup found.
 * @property {import("./certificate.mjs").Certificate} [certificate] What the client trusts, if it speaks TLS.
 */

export const OUR_ADDRESS = "127.0.0.1";
const UNDICI_CONNECTS = "undici:client:beforeConnect";
/** In the options of a connection that `tls.connect` is about to make: where it goes, or `null` to leave it alone. */
const DECIDED = Symbol("destination");

export class Network {
  /** Whether an HTTP client is opening a connection. Other protocols on loopback are left alone. */
  #isHttp = false;
  #noteHttp = () => {
    this.#isHttp = true;
    queueMicrotask(() => (this.#isHttp = false));
  };
  #ownPorts;

  /**
   * @param {import("../node/layer.mjs").Layer} layer
   * @param {number[]} ownPorts Connections to these, on loopback, are left alone.
   * @param {(destination: Destination) => number} divert Gives the port that takes the connection.
   */
  constructor(layer, ownPorts, divert) {
    this.#ownPorts = ownPorts;
    subscribe(UNDICI_CONNECTS, this.#noteHttp);
    for (const agent of [http.Agent.prototype, https.Agent.prototype]) {
      layer.around(agent, "createConnection", (_agent, connect) => {
        this.#noteHttp();
        return connect();
      });
    }
    layer.aroundTls((call, connect) => {
      if (call.options.socket || DECIDED in call.options) return connect();
      const destination = this.#destinationOf(call.options);
      call.options = { ...call.options, ...(destination && trustingUs(destination)), [DECIDED]: destination };
      return connect();
    });
    layer.aroundConnections((call, connect) => {
      const { options, socket } = call;
      /** @type {Destination | null} */
      const destination = DECIDED in options ? /** @type {any} */ (options)[DECIDED] : this.#destinationOf(options);
      if (!destination) return connect();
      destination.client = socket;
      call.options = { ...options, ...reachingUs(destination), port: divert(destination) };
      return connect();
    });
  }

  /**
   * @param {Options} options
   * @returns {Destination | null} Nothing for a connection that is left alone. Its `client` is yet to be set.
   */
  #destinationOf(options) {
    const [host, port, isHttp] = [options.host || "localhost", Number(options.port), this.#isHttp];
    this.#isHttp = false;
    // Node refuses a port that is none, in its own words.
    if (options.path || !Number.isInteger(port) || port < 0 || port > 0xffff) return null;
    const isLocal = isLoopback(host);
    if (isLocal && (!isHttp || this.#ownPorts.includes(port))) return null;
    return /** @type {Destination} */ ({ host, port, isLocal, isHttp, options });
  }

  close() {
    unsubscribe(UNDICI_CONNECTS, this.#noteHttp);
  }
}

/**
 * The options of TLS with which a client accepts our certificate, and still runs its own check of it.
 * @param {Destination} destination
 */
function trustingUs(destination) {
  const { servername, checkServerIdentity = tls.checkServerIdentity } = destination.options;
  destination.certificate = certificateFor(servername || destination.host);
  return {
    ca: destination.certificate.cert,
    secureContext: undefined,
    session: undefined,
    // On this machine it is the real server's certificate that counts.
    checkServerIdentity: (/** @type {string} */ _ourAddress, /** @type {tls.PeerCertificate} */ certificate) =>
      destination.isLocal ? undefined : checkServerIdentity(servername || destination.host, certificate),
  };
}

/**
 * The options with which a client connects to our address, after any lookup that it would have made.
 * @param {Destination} destination
 */
function reachingUs(destination) {
  const { host, port, client, options } = destination;
  /** @param {string} address */
  const isTaken = (address) => {
    const family = `IPv${net.isIP(address)}`;
    // Node then refuses the address itself.
    if (options.blockList?.check(address, family.toLowerCase())) return false;
    Object.assign(destination, { address, isLocal: isLoopback(address) });
    const seen = { remoteAddress: address, remotePort: port, remoteFamily: family, blockList: undefined };
    for (const [key, value] of Object.entries(seen)) Object.defineProperty(client, key, { value, configurable: true });
    return true;
  };
  const anywhere = { localAddress: undefined, localPort: undefined };
  if (net.isIP(host)) return isTaken(host) ? { ...anywhere, host: OUR_ADDRESS } : {};

  // Guards against request forgery listen for this event.
  const stopTelling = around(client, "emit", (_client, emit, args) => {
    if (args[0] !== "lookup") return emit();
    stopTelling();
    if (destination.address) args.splice(2, 2, destination.address, net.isIP(destination.address));
    return emit();
  });
  /** @type {net.LookupFunction} */
  const lookup = (name, how, done) => {
    const us = () => (how.all ? done(null, [{ address: OUR_ADDRESS, family: 4 }]) : done(null, OUR_ADDRESS, 4));
    if (destination.isLocal && !options.lookup) return process.nextTick(us);
    (options.lookup ?? dns.lookup)(name, how, (/** @type {Parameters<typeof done>} */ ...answer) => {
      const [error, found] = /** @type {any[]} */ (answer);
      const addresses = how.all ? (Array.isArray(found) ? found.map((one) => one?.address) : []) : [found];
      // An answer with no usable address fails in Node's own words.
      return !error && addresses.some((address) => net.isIP(address) && isTaken(address)) ? us() : done(...answer);
    });
  };
  return { ...anywhere, lookup };
}

/**
 * Connects to the real server on this machine, with all the checks that the client asked for.
 * @param {Destination} destination
 */
export function connectDirectly({ host, address, options, certificate }) {
  const direct = { ...options, host: address ?? host, lookup: undefined, timeout: undefined, [DECIDED]: null };
  if (!certificate) return net.connect(/** @type {net.NetConnectOpts} */ (direct));
  const servername = options.servername || (net.isIP(host) ? undefined : host);
  return tls.connect(/** @type {tls.ConnectionOptions} */ ({ ...direct, servername, ALPNProtocols: ["http/1.1"] }));
}
