// One session in the engine, with the functions that the test gave it.
import { encode, type Part, type TestFunction } from "./encode.js";
import { engine, type Requests } from "./engine.js";
import { throwStrays } from "./loose-ends.js";
import type { Place, Prepared, Replies, TestOutcome } from "./protocol.generated.js";
import { watchThisTest } from "./runners.js";
import { actingAsTool } from "./thrown.js";
import { afterTheTests, IS_WATCHED, noteLoaded, noteUse, UNKNOWN, type Witness } from "./witnesses.js";

type OfSessions = {
  [Name in keyof Requests as "session" extends keyof Requests[Name] ? Name : never]: Omit<Requests[Name], "session">;
};

/** The requests whose outcome is a verdict on all that has happened. */
const VERDICTS = ["run", "close", "abandon", "review"];

export class RemoteSession implements Witness {
  readonly engine = engine();
  readonly id = this.engine.newId();
  #functions: number[] = [];
  #isPrepared = false;
  /** What the test's functions have thrown since the last verdict. */
  #thrown: unknown[] = [];

  prepare(options: object, folder: string, place: Place): Promise<Prepared> {
    watchThisTest();
    return this.call("prepare", { options: this.encode(options, "keys", "options"), folder, place });
  }

  async run(entries: unknown[]): Promise<void> {
    await this.call("run", { entries: this.encode(entries, "keys", "entries") }).finally(throwStrays);
  }

  encode(value: unknown, part: Part, path: string): unknown {
    return encode(value, part, path, (testFunction, returns) => this.#register(testFunction, returns));
  }

  async call<Name extends keyof OfSessions>(name: Name, details: OfSessions[Name]): Promise<Replies[Name]> {
    noteUse(this);
    try {
      const reply = await this.engine.call(name, { ...details, session: this.id } as Requests[Name]);
      this.#isPrepared = true;
      return reply;
    } catch (failure) {
      throw this.#cause(failure);
    } finally {
      if (IS_WATCHED in process.env) noteLoaded(this.#ifStarted(() => this.callBlocking("sources", {}), [UNKNOWN]));
    }
  }

  context(): string {
    return this.#ifStarted(() => this.engine.callBlocking("context", { session: this.id }), "");
  }

  report(test: TestOutcome, all: Witness[]): void {
    const ours = all.filter((other) => other instanceof RemoteSession).filter(({ engine }) => engine === this.engine);
    if (!this.engine.isLost) this.engine.callBlocking("report", { test, sessions: ours.map(({ id }) => id) });
  }

  /** A session whose options were refused, or whose engine has gone, has nothing to tell. */
  #ifStarted<Value>(ask: () => Value, otherwise: Value): Value {
    return this.#isPrepared && !this.engine.isLost ? ask() : otherwise;
  }

  callBlocking<Name extends keyof OfSessions>(name: Name, details: OfSessions[Name]): Replies[Name] {
    noteUse(this);
    try {
      return this.engine.callBlocking(name, { ...details, session: this.id } as Requests[Name]);
    } catch (failure) {
      throw VERDICTS.includes(name) ? this.#cause(failure) : failure;
    }
  }

  /** Once the session has ended, none is called again. */
  forgetFunctions(): void {
    for (const number of this.#functions.splice(0)) this.engine.functions.delete(number);
  }

  release(): void {
    this.forgetFunctions();
    // A test that fails still shows its transcript.
    afterTheTests(() => {
      this.#isPrepared = false;
      this.engine.release(this.id);
    });
  }

  /** An assertion that threw in one of the test's functions fails the test as itself. */
  #cause(failure: unknown): unknown {
    const thrown = this.#thrown.splice(0);
    return thrown.length > 0 ? thrown[0] : failure;
  }

  #register(testFunction: TestFunction, returns: Part): number {
    const number = this.engine.newId();
    this.#functions.push(number);
    this.engine.functions.set(number, async (args, wanted) => {
      try {
        // An argument that the extension left out arrives as null.
        const run = () => testFunction(...args.map((arg) => arg ?? undefined));
        const value = await (wanted === "toolResult" ? actingAsTool(run) : run());
        return wanted === "nothing" ? null : this.encode(value, returns, "the function's result");
      } catch (error) {
        this.#thrown.push(error);
        throw error;
      }
    });
    return number;
  }
}
