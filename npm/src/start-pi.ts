// `startPi`: a Pi in a process of its own, in any mode.
import { CallSite } from "./failure.js";
import { concludeAtTheEnd, throwStrays } from "./loose-ends.js";
import { refuseMore, requireObject } from "./options.js";
import type { RecordPattern } from "./pattern.js";
import type { Turn } from "./playbook.js";
import type { Mode, Prepared, RunRecord } from "./protocol.generated.js";
import { unpack } from "./record.js";
import { RemoteSession } from "./remote.js";
import type { Entry, StartOptions } from "./script.js";

/** A closed session's record stays in the engine for as long as the test can ask about it. */
const collected = new FinalizationRegistry<RemoteSession>((remote) => remote.release());

/** Pi under test. End it with `close`, or declare it with `await using`. */
export class TestPi {
  /** The working directory. */
  readonly cwd: string;
  /** The isolated home. */
  readonly home: string;
  readonly mode: Mode;
  readonly piVersion: string;
  /** The values of `harness.modelUrl`, `harness.modelKey` and `harness.mcp.NAME`. */
  readonly variables: Readonly<Record<string, string>>;
  #remote: RemoteSession;
  #closing: Promise<unknown> | undefined;
  #stopWatching: () => void;

  /** @internal */
  constructor(remote: RemoteSession, prepared: Prepared, started: CallSite) {
    this.cwd = prepared.cwd;
    this.home = prepared.home;
    this.mode = prepared.mode;
    this.piVersion = prepared.piVersion;
    this.variables = prepared.variables;
    this.#remote = remote;
    this.#stopWatching = concludeAtTheEnd({
      review: () => started.run(() => remote.callBlocking("review", { lines: 0 })),
      conclude: () => started.runAsync(() => this.#close()),
      concludeAtOnce() {
        remote.engine.isExiting = true;
        started.run(() => remote.callBlocking("close", {}));
      },
    });
    collected.register(this, remote);
  }

  /** All that has happened so far. */
  get record(): RunRecord {
    return unpack(this.#remote.callBlocking("record", {}));
  }

  /** Plays entries in order. It returns once Pi has settled after the last, and rejects at a failure. */
  run(...entries: (Turn | Entry)[]): Promise<void> {
    return new CallSite(this.run).runAsync(() => this.#remote.run(entries));
  }

  /** Throws unless the record so far matches. */
  expect(pattern: RecordPattern, ...extra: never[]): void {
    const remote = this.#remote;
    new CallSite(this.expect).run(() => {
      refuseMore(extra, "expect");
      remote.callBlocking("expect", { pattern: remote.encode(pattern, "pattern", "pattern") });
    });
  }

  /** The conversation as text, without temporary paths. */
  transcript(): string {
    return this.#remote.callBlocking("transcript", {});
  }

  /** The record as a scenario's snapshot holds it, without what changes from run to run. */
  snapshot(): unknown {
    return this.#remote.callBlocking("snapshot", {});
  }

  /** Shuts Pi down, gives the last verdicts, removes the folders and returns the record. */
  close(): Promise<RunRecord> {
    return new CallSite(this.close).runAsync(() => this.#close().then(() => this.record));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return new CallSite(this[Symbol.asyncDispose]).runAsync(() => this.#close());
  }

  /** The verdict is given once. */
  async #close(): Promise<void> {
    if (this.#closing) return void (await this.#closing.catch(() => {}));
    this.#stopWatching();
    this.#closing = this.#remote.call("close", {}).finally(() => this.#remote.forgetFunctions());
    await this.#closing.finally(throwStrays);
  }
}

/** Starts the real Pi with a scripted model. It returns once the extensions have seen `session_start`. */
export function startPi(options: StartOptions = {}): Promise<TestPi> {
  const site = new CallSite(startPi);
  return site.runAsync(async () => {
    requireObject(options, "the options of `startPi`");
    const { mode = "session", pi = process.env.PI_HARNESS_PI || undefined, inspect = false, ...settings } = options;
    const remote = new RemoteSession();
    try {
      const prepared = await remote.prepare(settings, process.cwd(), { own: { mode, pi, inspect } });
      await remote.call("launch", {});
      return new TestPi(remote, prepared, site);
    } catch (failure) {
      remote.release();
      throw failure;
    }
  });
}
