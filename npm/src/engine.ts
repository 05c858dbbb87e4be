// The connection to `pi-harness serve`. It keeps the process alive only while something waits for it.
import { join } from "node:path";
import { scheduler } from "node:timers/promises";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { engineEnvironment, findBinary, SHARED_ENGINE, VERSION } from "./binary.js";
import { HarnessFailure } from "./failure.js";
import type { FromClient, Replies, Request, ToClient, Wanted } from "./protocol.generated.js";
import type { Address, RelayData, Relayed } from "./relay.js";
import { messageOf } from "./thrown.js";

type ByName<Union> = { [Member in Union as keyof Member]: Member[keyof Member] };
export type Requests = ByName<Request>;
type Outcome = ByName<ToClient>["outcome"];

/** Gets the arguments, and what is wanted of it. */
export type Callee = (args: unknown[], wanted: Wanted) => Promise<unknown>;

export interface BridgeEnd {
  receive(line: string): void;
  onLost(): void;
}

/** Calls that block are quick, so silence for this long means that the engine or the relay is stuck. */
const BLOCKING_LIMIT_MS = 60_000;

/** The engine would take a longer line for a broken connection, and end every session on it. */
const MAX_MESSAGE_MEBIBYTES = 64;

// Kept from the start, since a test may replace them.
const { parse, stringify } = JSON;

let current: Engine | undefined;

/** This process's connection. One that was lost is made again. */
export function engine(): Engine {
  if (!current || current.isLost) {
    const shared = process.env[SHARED_ENGINE];
    current = new Engine(shared ? parse(shared) : { binary: findBinary(), env: engineEnvironment() });
  }
  return current;
}

export class Engine {
  readonly functions = new Map<number, Callee>();
  readonly bridges = new Map<number, BridgeEnd>();
  #port: MessagePort;
  #counter = new Int32Array(new SharedArrayBuffer(4));
  #waiting = new Map<number, (outcome: Outcome) => void>();
  /** Whatever keeps the process alive. */
  #holders = new Set<unknown>();
  #loss: string | undefined;
  #lastId = 0;
  #unsent = "";
  /** The process is exiting, so none of the test's functions can run any more. */
  isExiting = false;

  constructor(address: Address) {
    const { port1, port2 } = new MessageChannel();
    const workerData: RelayData = { address, port: port2, counter: this.#counter };
    const relay = new Worker(join(__dirname, "relay.js"), { workerData, transferList: [port2], execArgv: [], env: {} });
    relay.on("error", (error: Error) => this.#lose(`its relay failed: ${error.message}`)).unref();
    this.#port = port1;
    port1.on("message", (relayed: Relayed) => this.#take(relayed, (work) => work())).unref();
  }

  get isLost(): boolean {
    return this.#loss !== undefined;
  }

  newId(): number {
    return ++this.#lastId;
  }

  keepAlive(holder: unknown, isHolding: boolean): void {
    if (isHolding && !this.isLost) this.#holders.add(holder);
    else this.#holders.delete(holder);
    if (this.#holders.size > 0) this.#port.ref();
    else this.#port.unref();
  }

  async call<Name extends keyof Requests>(name: Name, details: Requests[Name]): Promise<Replies[Name]> {
    return unpack(
      await new Promise<Outcome>((resolve) => this.#request({ [name]: details } as unknown as Request, resolve)),
    );
  }

  /** For a request that needs none of the test's functions. */
  callBlocking<Name extends keyof Requests>(name: Name, details: Requests[Name]): Replies[Name] {
    let outcome: Outcome | undefined;
    this.#request({ [name]: details } as unknown as Request, (given) => (outcome = given));
    while (!outcome) {
      const seen = Atomics.load(this.#counter, 0);
      const relayed = receiveMessageOnPort(this.#port);
      // None of the test's code, or Pi's, may run inside its own call.
      if (relayed) this.#take(relayed.message, (work) => void Promise.resolve().then(work));
      else if (Atomics.wait(this.#counter, 0, seen, BLOCKING_LIMIT_MS) === "timed-out")
        this.#lose("it has stopped answering");
    }
    return unpack(outcome);
  }

  /** Lets go of a session or a fixture. Nothing waits for that. */
  release(id: number): void {
    this.#send({ request: { id: this.newId(), request: { release: { id } } } });
  }

  /** `message` is JSON already. */
  sendFromBridge(session: number, message: string): void {
    const line = `{"bridge":{"session":${session},"message":${message.trimEnd()}}}\n`;
    // No library of fake timers replaces `yield`.
    if (!this.#unsent) void scheduler.yield().then(() => this.#flush());
    this.#unsent += line;
    // Each post wakes a thread, so facts go together. Anything else is waited for.
    if (!message.startsWith('{"fact":')) this.#flush();
  }

  #send(message: FromClient): void {
    const line = stringify(message);
    if (Buffer.byteLength(line) > MAX_MESSAGE_MEBIBYTES * 2 ** 20) {
      const cause = `what this gives the engine is over the limit of ${MAX_MESSAGE_MEBIBYTES} MiB of JSON`;
      throw new HarnessFailure("limit", `limit: ${cause}`);
    }
    this.#flush(`${line}\n`);
  }

  #flush(last = ""): void {
    const lines = this.#unsent + last;
    this.#unsent = "";
    if (lines) this.#port.postMessage(lines);
  }

  #request(request: Request, done: (outcome: Outcome) => void): void {
    const id = this.newId();
    this.#send({ request: { id, request } });
    this.#waiting.set(id, done);
    this.keepAlive(id, true);
    if (this.#loss !== undefined) this.#lose(this.#loss);
  }

  #take(relayed: Relayed, schedule: (work: () => void) => void): void {
    if ("stderr" in relayed) process.stderr.write(relayed.stderr);
    else if ("lost" in relayed) this.#lose(relayed.lost);
    else if (!this.isLost) this.#onMessage(relayed.line, schedule);
  }

  #onMessage(line: string, schedule: (work: () => void) => void): void {
    const message: ToClient = line.startsWith("{") ? parse(line) : { refused: `it printed ${stringify(line)}` };
    if ("outcome" in message) this.#conclude(message.outcome);
    else if ("call" in message && this.isExiting)
      this.#send({ threw: { id: message.call.id, message: "it cannot run, since the process is exiting" } });
    else if ("call" in message) schedule(() => void this.#callFunction(message.call));
    else if ("bridge" in message)
      schedule(() => this.bridges.get(message.bridge.session)?.receive(message.bridge.line));
    else if ("refused" in message) this.#lose(message.refused);
    else if (message.version !== VERSION) {
      this.#lose(
        `its version is ${message.version}, and this package's is ${VERSION}; install the same version of both`,
      );
    }
  }

  #conclude(outcome: Outcome): void {
    this.#waiting.get(outcome.id)?.(outcome);
    this.#waiting.delete(outcome.id);
    this.keepAlive(outcome.id, false);
  }

  async #callFunction({ id, function: number, arguments: args, wanted }: ByName<ToClient>["call"]): Promise<void> {
    try {
      this.#send({ returned: { id, value: (await this.functions.get(number)?.(args, wanted)) ?? null } });
    } catch (error) {
      this.#send({ threw: { id, message: messageOf(error) } });
    }
  }

  #lose(cause: string): void {
    this.#loss ??= cause;
    const failure = { kind: "crashed", text: `crashed: the pi-harness engine cannot be used: ${this.#loss}` };
    for (const id of [...this.#waiting.keys()]) this.#conclude({ id, value: null, failure, warnings: [] });
    for (const bridge of this.bridges.values()) bridge.onLost();
    this.bridges.clear();
    this.#holders.clear();
    this.#port.postMessage(null);
    this.#port.unref();
  }
}

function unpack<Value>({ value, failure, warnings }: Outcome): Value {
  for (const warning of warnings) console.warn(`pi-harness: warning: ${warning}`);
  if (failure) throw new HarnessFailure(failure.kind, failure.text);
  return value as Value;
}

// The relay takes longer to start than a session does, so it starts while the runner still collects the tests.
if (process.env[SHARED_ENGINE]) engine();
