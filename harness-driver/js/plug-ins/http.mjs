// A server that takes the extensions' diverted connections, and answers each request as the engine says.

import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { now, sleep } from "../node/waiting.mjs";
import { answerLookups } from "./names.mjs";
import { Network, OUR_ADDRESS } from "./network.mjs";
import { pass, play, refuse, tunnel } from "./replies.mjs";

/** @typedef {import("./http.generated.js").Messages} Messages */
/** @typedef {import("../plug-ins.mjs").ThreadContext<Messages>} Context */
/** @typedef {import("./network.mjs").Destination} Destination */
/** @typedef {Extract<Messages["fact"], { request: unknown }>["request"]} Request */

/** An exchange that takes longer is going on in the background. */
const PATIENCE_MS = 1000;

/**
 * @param {import("../plug-ins.mjs").Context<Messages>} context
 * @returns {import("../plug-ins.mjs").PlugIn<Messages>}
 */
export function install(context) {
  const server = new MockServer(context);
  return {
    finishWork: () => server.finishWork(),
    async collect() {
      // A `fetch` that nobody awaits has connected by then.
      await sleep(0);
      await context.catchUpIfBusy();
      server.reportUnfinished();
    },
    restore: () => server.close(),
  };
}

/** @param {Context} context */
export const installInWorker = (context) => void new MockServer(context);

class MockServer {
  #context;
  #network;
  #listener = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#accept(socket));
  #parser = http.createServer({ requireHostHeader: false, maxHeaderSize: 2 ** 20 });
  /** @type {Set<Destination>} */
  #connections = new Set();
  /** By our end of each. @type {WeakMap<object, Destination>} */
  #destinations = new WeakMap();
  /** Those that are about to be answered, so that an entry waits for them. @type {Set<Destination>} */
  #underWay = new Set();
  /** What to report of a connection whose request never comes whole. @type {Map<Destination, () => Request | undefined>} */
  #unfinished = new Map();
  /** The last request that was made of each host, until it arrives. @type {Map<string, { method: string, url: string }>} */
  #intended = new Map();
  /** @type {Set<net.Socket>} */
  #accepted = new Set();
  #onExit = () => this.reportUnfinished();

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
    const port = this.#listen();
    this.#network = new Network(context, context.settings.ownPorts, (destination) => {
      this.#expect(destination);
      return port;
    });
    answerLookups(context);
    context.watchRequests((request) => {
      const host = URL.parse(request.url)?.hostname;
      if (host) this.#intended.set(host, request);
    });
    process.on("exit", this.#onExit);
    /** @type {(request: http.IncomingMessage, socket: unknown, head: Buffer) => void} */
    const changeProtocols = (request, _socket, head) => void this.#changeProtocols(request, head);
    this.#parser
      .on("request", (request, response) => void this.#answer(request, response).catch(() => response.destroy()))
      .on("upgrade", changeProtocols)
      .on("connect", changeProtocols)
      .on("clientError", (/** @type {NodeJS.ErrnoException} */ { code = "" }, socket) => {
        const isOtherProtocol = code.startsWith("HPE_") && code !== "HPE_INVALID_EOF_STATE";
        void (isOtherProtocol ? this.#refuseOtherProtocol(socket) : socket.destroy());
      });
  }

  /** A worker's own code runs next, so the port has to be known at once. Only Node's lookup of our address would wait. */
  #listen() {
    const stopAnswering = this.#context.aroundLookups(({ args }) =>
      args[1]?.all ? args.at(-1)(null, [{ address: OUR_ADDRESS, family: 4 }]) : args.at(-1)(null, OUR_ADDRESS, 4),
    );
    this.#listener.listen({ port: 0, host: OUR_ADDRESS, exclusive: true }).unref();
    stopAnswering();
    return /** @type {net.AddressInfo} */ (this.#listener.address()).port;
  }

  /** @param {Destination} destination */
  #expect(destination) {
    this.#connections.add(destination);
    this.#underWay.add(destination);
    destination.client.once("close", () => {
      this.#connections.delete(destination);
      this.#underWay.delete(destination);
      this.#unfinished.delete(destination);
    });
    this.#unfinished.set(destination, () => {
      if (!destination.isHttp) return otherProtocol(destination);
      // undici also connects with nothing to send.
      const intended = this.#intended.get(destination.host);
      return intended && { ...otherProtocol(destination), ...intended, kind: "plain" };
    });
  }

  /** @param {net.Socket} socket */
  #accept(socket) {
    const destination = [...this.#connections].find(({ client }) => client.localPort === socket.remotePort);
    if (!destination) return void socket.destroy();
    const { certificate, options } = destination;
    const ALPNProtocols = options.ALPNProtocols?.includes?.("http/1.1") ? ["http/1.1"] : undefined;
    const ours = certificate ? new tls.TLSSocket(socket, { isServer: true, ...certificate, ALPNProtocols }) : socket;
    this.#destinations.set(ours, destination);
    this.#accepted.add(ours.unref().once("close", () => this.#accepted.delete(ours)));
    this.#parser.emit("connection", ours);
  }

  /** Waits for the exchanges under way, and says whether there were any. */
  async finishWork() {
    const [deadline, wereAny] = [now() + PATIENCE_MS, this.#underWay.size > 0];
    while (this.#underWay.size > 0 && now() < deadline) await sleep(1);
    this.#underWay.clear();
    return wereAny;
  }

  /** A real server would have been reached, though it never got a whole request. */
  reportUnfinished() {
    for (const soFar of this.#unfinished.values()) {
      const request = soFar();
      if (request) this.#context.report({ request });
    }
    this.#unfinished.clear();
  }

  close() {
    process.off("exit", this.#onExit);
    this.#network.close();
    this.#listener.close();
    // A client that is still waiting keeps its end open, and so retires the host: closing it would run its code.
    for (const socket of this.#accepted) if (this.#destinations.get(socket)?.client.destroyed) socket.destroy();
  }

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  #exchange(request, response) {
    const destination = /** @type {Destination} */ (this.#destinations.get(request.socket));
    this.#intended.delete(destination.host);
    this.#unfinished.delete(destination);
    return { destination, request, response, onStatus: (/** @type {number} */ _status) => {} };
  }

  /**
   * Asks the engine for the reply. With none, the request is for the real server.
   * @param {import("./replies.mjs").Exchange} exchange
   * @param {Request} request
   */
  async #ask(exchange, request) {
    const { index, response: reply } = await this.#context.ask({ request });
    exchange.onStatus = (status) => this.#context.report({ answered: { index, status } });
    if (!reply || reply.delayMs > 0 || reply.fault === "stall") this.#underWay.delete(exchange.destination);
    return reply;
  }

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async #answer(request, response) {
    const exchange = this.#exchange(request, response);
    const { destination } = exchange;
    /** @type {Buffer[]} */
    const sent = [];
    const soFar = () => describe(destination, request, Buffer.concat(sent), this.#context.settings.largestBody);
    // It is kept under a copy, so that it outlasts a client that gives up.
    const key = { ...destination };
    this.#unfinished.set(key, soFar);
    await new Promise((resolve) =>
      request
        .on("data", (chunk) => sent.push(chunk))
        .on("end", resolve)
        .on("close", resolve),
    );
    if (!this.#unfinished.delete(key)) return;
    if (!request.complete) return this.#context.report({ request: soFar() });
    const reply = await this.#ask(exchange, soFar());
    if (!reply) return pass(exchange, Buffer.concat(sent));
    const mistrust = destination.isLocal && checkOurCertificate(destination);
    return mistrust ? void destination.client.destroy(mistrust) : play(exchange, reply);
  }

  /**
   * A WebSocket or a proxy's tunnel. A reply can only turn it down.
   * @param {http.IncomingMessage} request
   * @param {Buffer} head
   */
  async #changeProtocols(request, head) {
    const socket = request.socket.on("error", () => {});
    const response = new http.ServerResponse(request).on("finish", () => socket.end());
    const exchange = this.#exchange(request, response);
    const kind = request.method === "CONNECT" ? "tunnel" : "upgrade";
    const reply = await this.#ask(exchange, { ...describe(exchange.destination, request, Buffer.alloc(0), 0), kind });
    if (!reply) return tunnel(exchange, head);
    response.assignSocket(socket.resume());
    await play(exchange, reply);
  }

  /** @param {import("node:stream").Duplex} socket */
  async #refuseOtherProtocol(socket) {
    const destination = this.#destinations.get(socket);
    if (destination && this.#unfinished.delete(destination)) {
      await this.#context.ask({ request: otherProtocol(destination) });
      refuse(destination);
    }
    socket.destroy();
  }
}

/**
 * On loopback the client's own check was put off, until it was known who would answer.
 * @param {Destination} destination
 * @returns {Error | undefined}
 */
function checkOurCertificate({ host, client, options }) {
  if (!(client instanceof tls.TLSSocket) || options.rejectUnauthorized === false) return undefined;
  return options.checkServerIdentity?.(options.servername || host, client.getPeerCertificate(true));
}

/** @type {(destination: Destination, request: http.IncomingMessage, body: Buffer, largestBody: number) => Request} */
function describe({ host, port, isLocal, certificate }, { method = "GET", url = "", headers }, body, largestBody) {
  const origin = `${certificate ? "https" : "http"}://${headers.host ?? `${host}:${port}`}`;
  // A request that names another server is asking a proxy to leave the machine.
  const isDirect = url.startsWith("/");
  return {
    kind: "plain",
    method,
    url: isDirect ? origin + url : url,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    body: body.length > largestBody ? "" : body.toString("base64"),
    size: body.length,
    isLoopback: isDirect && isLocal,
  };
}

/** @type {(destination: Destination) => Request} */
function otherProtocol({ host, port, isLocal, isHttp }) {
  const url = `tcp://${host}:${port}`;
  return { kind: "other", method: "CONNECT", url, headers: {}, body: "", size: 0, isLoopback: isLocal && isHttp };
}
