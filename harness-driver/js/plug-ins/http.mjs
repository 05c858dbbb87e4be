// A server that takes the extensions' diverted connections, and answers each request as the engine says.

import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import { now, sleep } from "../pi/work.mjs";
import { isLoopback, Network } from "./network.mjs";

/** @typedef {import("./http.generated.js").Messages} Messages */
/** @typedef {import("../plug-ins.mjs").Context<Messages>} Context */
/** @typedef {import("./network.mjs").Destination} Destination */

/** An exchange that takes longer is going on in the background. */
const PATIENCE_MS = 1000;

/** @param {Context} context */
export async function install(context) {
  const server = new MockServer(context);
  await server.listen();
  return { finishWork: () => server.finishWork(), restore: () => server.close() };
}

class MockServer {
  #context;
  #network;
  #server = http.createServer({ requestTimeout: 0, requireHostHeader: false });
  /** @type {Set<Destination>} */
  #connections = new Set();
  /** Those that are about to be answered, so that an entry waits for them. @type {Set<Destination>} */
  #underWay = new Set();
  /** @type {Set<net.Socket>} */
  #accepted = new Set();

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
    this.#network = new Network(context, context.settings, (destination) => {
      this.#connections.add(destination);
      this.#underWay.add(destination);
      destination.client.once("close", () => {
        this.#connections.delete(destination);
        this.#underWay.delete(destination);
      });
      return /** @type {net.AddressInfo} */ (this.#server.address()).port;
    });
    this.#server
      .on("connection", (socket) =>
        this.#accepted.add(socket.unref().once("close", () => this.#accepted.delete(socket))),
      )
      .on("request", (request, response) => void this.#answer(request, response).catch(() => response.destroy()))
      .on("upgrade", (request, socket, head) => void this.#tunnel(request, /** @type {net.Socket} */ (socket), head))
      .on("connect", (request, socket, head) => void this.#tunnel(request, /** @type {net.Socket} */ (socket), head))
      .on("clientError", (error, socket) => void this.#refuseOtherProtocol(error, /** @type {net.Socket} */ (socket)));
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
  }

  /** Waits for the exchanges under way, and says whether there were any. */
  async finishWork() {
    const [deadline, wereAny] = [now() + PATIENCE_MS, this.#underWay.size > 0];
    while (this.#underWay.size > 0 && now() < deadline) await sleep(1);
    this.#underWay.clear();
    return wereAny;
  }

  close() {
    this.#network.close();
    this.#server.close();
    // A client that is still waiting keeps its end open, and so retires the host: closing it would run its code.
    for (const socket of this.#accepted) if (!this.#destinationOf(socket)) socket.destroy();
  }

  /** @param {net.Socket} socket */
  #destinationOf(socket) {
    return [...this.#connections].find(({ client }) => client.localPort === socket.remotePort);
  }

  /**
   * @param {Destination} destination
   * @param {http.IncomingMessage} request
   * @param {string} body
   */
  #ask({ host, port, isSecure }, { method = "GET", url = "", headers }, body) {
    const origin = `${isSecure ? "https" : "http"}://${headers.host ?? `${host}:${port}`}`;
    const flat = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
    // A request that names another server is asking a proxy to leave the machine.
    const isDirect = url.startsWith("/");
    return this.#context.ask({
      request: {
        method,
        url: isDirect ? origin + url : url,
        headers: flat,
        body,
        isLoopback: isDirect && isLoopback(host),
      },
    });
  }

  /**
   * @param {http.IncomingMessage} request
   * @param {http.ServerResponse} response
   */
  async #answer(request, response) {
    const [destination, sent] = [this.#destinationOf(request.socket), /** @type {Buffer[]} */ ([])];
    if (!destination) return void response.destroy();
    const body = await text(request.on("data", (chunk) => sent.push(chunk)));
    const { index, response: reply } = await this.#ask(destination, request, body);
    /** @type {(status: number, headers: http.OutgoingHttpHeaders) => void} */
    const begin = (status, headers) => {
      this.#context.report({ answered: { index, status } });
      response.sendDate = false;
      response.writeHead(status, { ...headers, connection: "close" }).flushHeaders();
    };
    if (!reply || reply.delayMs > 0 || reply.fault === "stall") this.#underWay.delete(destination);
    if (!reply) return this.#pass(destination, request, Buffer.concat(sent), response, begin);
    if (reply.delayMs > 0) await delay(reply.delayMs, request.socket);
    if (destination.client.destroyed) return;
    if (reply.fault === "refused") return refuse(destination);
    const [whole] = reply.chunks.length <= 1 && !reply.fault ? [reply.chunks[0] ?? ""] : [];
    if (reply.status !== null)
      begin(reply.status, {
        ...(whole !== undefined && { "content-length": Buffer.byteLength(whole) }),
        ...reply.headers,
      });
    for (const chunk of reply.chunks) {
      await new Promise((resolve) => response.write(chunk, resolve));
      // Time for the client to read this piece by itself.
      if (whole === undefined) await sleep(1);
    }
    if (reply.fault === "cut") request.socket.end();
    else if (!reply.fault) response.end();
  }

  /**
   * Takes a request on to the real server on loopback.
   * @param {Destination} destination
   * @param {http.IncomingMessage} request
   * @param {Buffer} body
   * @param {http.ServerResponse} response
   * @param {(status: number, headers: http.OutgoingHttpHeaders) => void} begin
   */
  #pass({ host, port, isSecure, client }, { method, url, headers }, body, response, begin) {
    const options = { host, port, method, path: url, headers, agent: false, rejectUnauthorized: false };
    const passed = this.#network.directly(() => (isSecure ? https : http).request(options));
    response.once("close", () => passed.destroy());
    passed
      .on("error", (error) => client.destroy(error))
      .on("response", (answer) => {
        begin(answer.statusCode ?? 502, answer.headers);
        answer.on("error", () => response.destroy()).pipe(response);
      });
    passed.end(body);
  }

  /**
   * A WebSocket or a proxy's tunnel, which only a real server on loopback can take.
   * @param {http.IncomingMessage} request
   * @param {net.Socket} socket
   * @param {Buffer} head
   */
  async #tunnel(request, socket, head) {
    const destination = this.#destinationOf(socket.on("error", () => {}));
    if (!destination) return void socket.destroy();
    const { response } = await this.#ask(destination, request, "");
    this.#underWay.delete(destination);
    if (response) return refuse(destination);
    const real = this.#network.directly(() => net.connect(destination.port, destination.host));
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    real
      .on("error", (error) => destination.client.destroy(error))
      .write(`${request.method} ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    real.write(head);
    real.pipe(socket).pipe(real);
  }

  /**
   * @param {NodeJS.ErrnoException} error
   * @param {net.Socket} socket
   */
  async #refuseOtherProtocol(error, socket) {
    const destination =
      error.code?.startsWith("HPE_") && error.code !== "HPE_INVALID_EOF_STATE" && this.#destinationOf(socket);
    if (destination) {
      const url = `tcp://${destination.host}:${destination.port}`;
      await this.#context.ask({ request: { method: "CONNECT", url, headers: {}, body: "", isLoopback: false } });
      refuse(destination);
    }
    socket.destroy();
  }
}

/** @param {Destination} destination */
function refuse({ host, port, client }) {
  const details = { code: "ECONNREFUSED", errno: -111, syscall: "connect", address: host, port };
  client.destroy(Object.assign(new Error(`connect ECONNREFUSED ${host}:${port}`), details));
}

/**
 * Waits, unless the client leaves first.
 * @param {number} ms
 * @param {net.Socket} socket
 */
function delay(ms, socket) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms).unref();
    socket.once("close", () => resolve(clearTimeout(timer)));
  });
}
