// Sends a reply of the test's, or that of the real server on loopback.

import http from "node:http";
import { Readable } from "node:stream";
import { now, sleep } from "../node/waiting.mjs";
import { around } from "../node/wrap.mjs";
import { connectDirectly } from "./network.mjs";

/** @typedef {import("./network.mjs").Destination} Destination */
/** @typedef {NonNullable<import("./http.generated.js").Messages["answer"]["response"]>} Reply */
/**
 * @typedef {object} Exchange
 * @property {Destination} destination
 * @property {http.IncomingMessage} request
 * @property {http.ServerResponse} response
 * @property {(status: number) => void} onStatus
 */

/** How long a piece of a body waits for the client to take the last. A client may never read its body. */
const READER_PATIENCE_MS = 250;

/**
 * @param {Exchange} exchange
 * @param {number} status
 * @param {http.OutgoingHttpHeaders} headers
 * @param {{ text?: string, isCut?: boolean }} how
 */
function begin({ response, onStatus }, status, headers, { text, isCut }) {
  onStatus(status);
  response.sendDate = false;
  // A client that expects the connection to close may take a cut for the end of the body.
  response.writeHead(status, text, { ...headers, connection: isCut ? "keep-alive" : "close" }).flushHeaders();
}

/**
 * @param {Exchange} exchange
 * @param {Reply} reply
 */
export async function play(exchange, { delayMs, fault, status, headers, chunks }) {
  const { destination, request, response } = exchange;
  if (delayMs > 0) await delay(delayMs, request.socket);
  if (destination.client.destroyed) return;
  if (fault === "refused") return refuse(destination);
  const [whole] = chunks.length <= 1 && !fault ? [chunks[0] ?? ""] : [];
  const length = whole !== undefined && { "content-length": Buffer.byteLength(whole) };
  if (status !== null) begin(exchange, status, { ...length, ...headers }, { isCut: fault === "cut" });
  if (whole !== undefined) return void response.end(whole);
  let isRead = true;
  for (const chunk of chunks) isRead = await sendPiece(exchange, Buffer.from(chunk), isRead ? READER_PATIENCE_MS : 0);
  if (fault === "cut") request.socket.end();
  else if (!fault) response.end();
}

/**
 * Sends a piece, and waits until no stream of the client's holds it, since a stream joins what it holds.
 * @param {Exchange} exchange
 * @param {Buffer} piece
 * @param {number} patience
 * @returns {Promise<boolean>} Whether the client took it.
 */
async function sendPiece({ destination: { client }, request, response }, piece, patience) {
  /** @type {Set<Readable>} */
  const holders = new Set([client]);
  const stopLooking = around(Readable.prototype, "push", (stream, push, [chunk]) => {
    if (chunk instanceof Uint8Array && piece.subarray(-chunk.length).equals(chunk)) holders.add(stream);
    return push();
  });
  const isHeld = () => [...holders].some((stream) => stream.readableLength > 0 && !stream.destroyed);
  const isOnItsWay = () => client.bytesRead < request.socket.bytesWritten;
  try {
    await new Promise((resolve) => response.write(piece, resolve));
    const deadline = now() + patience;
    do await sleep(1);
    while (!client.destroyed && (isOnItsWay() || isHeld()) && now() < deadline);
    return !isHeld();
  } finally {
    stopLooking();
  }
}

/**
 * Takes a request on to the real server on loopback.
 * @param {Exchange} exchange
 * @param {Buffer} body
 */
export function pass(exchange, body) {
  const { destination, request, response } = exchange;
  const { method, url: path, headers } = request;
  const passed = http.request({ method, path, headers, createConnection: () => connectDirectly(destination) });
  response.once("close", () => passed.destroy());
  passed
    .on("error", (error) => destination.client.destroy(error))
    .on("response", (answer) => {
      begin(exchange, answer.statusCode ?? 502, answer.headers, { text: answer.statusMessage });
      answer.on("error", (error) => destination.client.destroy(error)).pipe(response);
    });
  passed.end(body);
}

/**
 * Joins a client that changes protocols to the real server on loopback.
 * @param {Exchange} exchange
 * @param {Buffer} head What followed the request.
 */
export function tunnel({ destination, request: { method, url, rawHeaders, socket } }, head) {
  const real = connectDirectly(destination).on("error", (error) => destination.client.destroy(error));
  const headers = rawHeaders.map((text, index) => text + (index % 2 ? "\r\n" : ": "));
  real.write(Buffer.concat([Buffer.from(`${method} ${url} HTTP/1.1\r\n${headers.join("")}\r\n`, "latin1"), head]));
  socket.once("close", () => real.destroy());
  real.pipe(socket).pipe(real);
}

/** @param {Destination} destination */
export function refuse({ host, address = host, port, client }) {
  const details = { code: "ECONNREFUSED", errno: -111, syscall: "connect", address, port };
  client.destroy(Object.assign(new Error(`connect ECONNREFUSED ${host}:${port}`), details));
}

/**
 * Waits, unless the client leaves first.
 * @param {number} ms
 * @param {import("node:net").Socket} socket
 */
function delay(ms, socket) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms).unref();
    socket.once("close", () => resolve(clearTimeout(timer)));
  });
}
