// The bridge's end of the protocol, over whatever carries its lines.

import { messageOf, stackOf } from "./node/thrown.mjs";
import { serialise } from "./plain.mjs";

// Kept from the start, since an extension may replace it.
const { parse } = JSON;

/**
 * A union of one-key objects, as one table.
 * @template Union
 * @typedef {{ [Member in Union as keyof Member]: Member[keyof Member] }} ByName
 */
/** @typedef {import("./protocol.js").Replies} Replies */
/** @typedef {import("./protocol.js").Answers} Answers */
/** @typedef {ByName<import("./protocol.js").Fact>} Facts */
/** @typedef {ByName<import("./protocol.js").Question>} Questions */
/** @typedef {ByName<import("./protocol.js").Command>} Commands */
/**
 * @template Value
 * @typedef {[Value] extends [null] ? void : null extends Value ? Value | undefined : Value} Returned
 */
/**
 * @typedef {{
 *   [Name in keyof Commands]?: (command: Commands[Name]) =>
 *     Returned<Replies[Name]> | Promise<Returned<Replies[Name]>>
 * }} Handlers
 */

/** Pi would not do something. Anything else that a handler throws is a fault of ours. */
export class Refusal extends Error {}

/**
 * Has Pi do something that it may refuse.
 * @param {() => unknown} work
 */
export async function refusable(work) {
  try {
    await work();
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
}

export class Channel {
  #write;
  #onWaiting;
  /** @type {Map<number, (value: any) => void>} */
  #questions = new Map();
  /** @type {Handlers[]} */
  #served = [];
  #partial = "";
  #asked = 0;
  /** How many lines have been sent since the last `restart`. */
  lines = 0;

  /**
   * @param {(line: string) => void} write
   * @param {(waiting: boolean) => void} [onWaiting] Told whether any question lacks its answer.
   */
  constructor(write, onWaiting = () => {}) {
    this.#write = write;
    this.#onWaiting = onWaiting;
  }

  /** @param {string} chunk What has arrived. It may end in the middle of a line. */
  receive(chunk) {
    const lines = chunk.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    for (const line of lines) void this.#take(parse(line));
  }

  /** @param {import("./protocol.js").ToBridge} message */
  async #take(message) {
    if ("answer" in message) {
      const { id, value } = message.answer;
      this.#questions.get(id)?.(value);
      this.#questions.delete(id);
      return this.#onWaiting(this.#questions.size > 0);
    }
    const { id, command } = message.command;
    this.#sendLine({ reply: { id, result: await this.#perform(command) } });
  }

  /**
   * @param {import("./protocol.js").Command} command
   * @returns {Promise<import("./protocol.js").CommandResult>}
   */
  async #perform(command) {
    const [name = "", argument] = Object.entries(command)[0] ?? [];
    const handlers = this.#served.find((some) => name in some);
    if (!handlers) return { fault: "no session is open to take it" };
    try {
      return { done: (await Reflect.get(handlers, name)(argument)) ?? null };
    } catch (error) {
      return error instanceof Refusal ? { refused: error.message } : { fault: stackOf(error) ?? String(error) };
    }
  }

  /**
   * Takes the engine's commands, until the returned function is called.
   * @param {Handlers} handlers
   */
  serve(handlers) {
    this.#served.unshift(handlers);
    return () => {
      this.#served = this.#served.filter((others) => others !== handlers);
    };
  }

  /**
   * Reports a fact.
   * @template {keyof Facts} Name
   * @param {Name} name
   * @param {Facts[Name]} fact
   */
  send(name, fact) {
    this.#sendLine({ fact: /** @type {any} */ ({ [name]: fact }) });
  }

  /**
   * Asks the engine, and waits for its answer.
   * @template {keyof Questions} Name
   * @param {Name} name
   * @param {Questions[Name]} details
   * @returns {Promise<Answers[Name]>}
   */
  ask(name, details) {
    const id = ++this.#asked;
    return new Promise((resolve) => {
      this.#questions.set(id, resolve);
      this.#onWaiting(true);
      this.#sendLine({
        question: { id, question: /** @type {any} */ ({ [name]: details }) },
      });
    });
  }

  /** Starts counting for a new run, and forgets the last one's questions. */
  restart() {
    this.lines = 0;
    this.#questions.clear();
  }

  /** @param {import("./protocol.js").FromBridge} message */
  #sendLine(message) {
    this.lines += 1;
    this.#write(`${serialise(message)}\n`);
  }
}
