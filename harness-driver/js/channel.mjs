// The pipes to the test. Lines go out on descriptor 3 as `name JSON`, and come in on 4 as JSON.
import { writeSync } from "node:fs";
import { Socket } from "node:net";

// Kept from the start, since an extension may replace them.
const { stringify, parse } = JSON;
const write = writeSync;
const afterThisTick = setImmediate;

/** @typedef {Record<string, (request: any) => unknown>} Handlers */

/** @type {Map<number, (value: any) => void>} */
const questions = new Map();
/** @type {Handlers[]} */
const served = [];
const input = new Socket({ fd: 4, readable: true, writable: false }).setEncoding("utf8");
let partial = "";
let held = "";
let sent = 0;
let asked = 0;
let keepsAlive = true;

input.on("data", (/** @type {string} */ chunk) => {
  const lines = chunk.split("\n");
  lines[0] = partial + lines[0];
  partial = lines.pop() ?? "";
  for (const line of lines) void receive(parse(line));
});

/** @param {{ id: number, call?: string, value?: unknown }} message */
async function receive(message) {
  const { id, call } = message;
  if (call === undefined) {
    questions.get(id)?.(message.value);
    questions.delete(id);
    updateLifetime();
    return;
  }
  try {
    const handler = served.find((handlers) => call in handlers)?.[call];
    if (!handler) throw new Error(`no session is open to take "${call}"`);
    send("done", { id, value: await handler(message) });
  } catch (error) {
    send("done", { id, error: messageOf(error) });
  }
}

function updateLifetime() {
  if (keepsAlive || questions.size > 0) input.ref();
  else input.unref();
}

/** Lets Node exit when it would have without us, so that a real hang or early exit shows. */
export function stopKeepingAlive() {
  keepsAlive = false;
  updateLifetime();
}

/**
 * Takes the test's calls, until the returned function is called.
 * @param {Handlers} handlers
 */
export function serve(handlers) {
  served.unshift(handlers);
  return () => void served.splice(served.indexOf(handlers), 1);
}

/**
 * Reports a fact. The write blocks, so that nothing is lost when Pi dies next.
 * @param {string} name
 * @param {unknown} value
 */
export function send(name, value = null) {
  held += `${name} ${serialise(value)}\n`;
  sent += 1;
  flush();
}

/**
 * Reports a fact that nothing waits for: with the next that something does, or at the end of this tick.
 * @param {string} name
 * @param {unknown} value
 */
export function sendSoon(name, value) {
  if (held === "") afterThisTick(flush).unref();
  held += `${name} ${serialise(value)}\n`;
  sent += 1;
}

function flush() {
  const bytes = Buffer.from(held);
  held = "";
  for (let offset = 0; offset < bytes.length; ) offset += write(3, bytes, offset);
}

/**
 * Asks the test, and waits for its answer.
 * @param {string} name
 * @param {object} question
 * @returns {Promise<any>}
 */
export function ask(name, question) {
  const id = ++asked;
  return new Promise((resolve) => {
    questions.set(id, resolve);
    updateLifetime();
    send(name, { id, question });
  });
}

/** How many facts have been reported since the last `restartCount`. */
export function count() {
  flush();
  return sent;
}

/** Starts counting for a new test, and forgets the last one's questions. */
export function restartCount() {
  sent = 0;
  questions.clear();
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} value */
function serialise(value) {
  try {
    return stringify(value);
  } catch {
    return stringify(plain(value));
  }
}

/**
 * A copy that JSON can hold, whatever an extension handed over.
 * @param {unknown} value
 * @param {unknown[]} above
 * @returns {unknown}
 */
export function plain(value, above = []) {
  if (typeof value === "function") return "[function]";
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof AbortSignal) return "[signal]";
  if (above.includes(value)) return "[circular]";
  if (above.length > 32) return "[too deep]";
  const path = [...above, value];
  if (Array.isArray(value)) return value.map((item) => plain(item, path));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item, path)]));
}
