// `startPi`: a Pi in a process of its own, in any mode.
import { CallSite } from "./failure.js";
import { concludeAtTheEnd, throwStrays } from "./loose-ends.js";
import { invalid, refuseMore, requireKeys, requireObject } from "./options.js";
import type { RecordPattern } from "./pattern.js";
import type { Turn } from "./playbook.js";
import type { Mode, Prepared } from "./protocol.generated.js";
import { type RunRecord, unpack } from "./record.js";
import { RemoteSession } from "./remote.js";
import { Screen } from "./screen.js";
import type { Entry, StartOptions } from "./script.js";
import { IS_WATCHED } from "./witnesses.js";

/** A closed session's record stays in the engine for as long as the test can ask about it. */
const collected = new FinalizationRegistry<RemoteSession>((remote) => remote.release());

/** What a snapshot or a transcript has only if it is asked for. */
export interface Additions {
  /** What the extensions published on the event bus. */
  bus?: boolean;
}

function additions(options: Additions): { bus: boolean } {
  requireKeys(options, { bus: true }, "the options");
  return { bus: options.bus ?? false };
}

/** Pi under test. End it with `close`, or declare it with `await using`. */
export class TestPi<Details = unknown, ScreenText = string | undefined> {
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
  get record(): RunRecord<Details, ScreenText> {
    return unpack(this.#remote.callBlocking("record", {})) as RunRecord<Details, ScreenText>;
  }

  /** The terminal, with its colours and its cursor. Only `tui` mode has one. */
  get screen(): Screen {
    const shown = this.#remote.callBlocking("screen", {});
    if (!shown) throw invalid(`${this.mode} mode has no screen: start Pi with \`mode: "tui"\``);
    return new Screen(shown);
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
  transcript(options: Additions = {}): string {
    return this.#remote.callBlocking("transcript", additions(options));
  }

  /** The record as a scenario's snapshot holds it, without what changes from run to run. */
  snapshot(options: Additions = {}): unknown {
    return this.#remote.callBlocking("snapshot", additions(options));
  }

  /** Shuts Pi down, gives the last verdicts, removes the folders and returns the record. */
  close(): Promise<RunRecord<Details, ScreenText>> {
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
export function startPi<Details = unknown, InMode extends Mode = Mode>(
  options: StartOptions & { mode?: InMode } = {},
): Promise<TestPi<Details, InMode extends "tui" ? string : string | undefined>> {
  const site = new CallSite(startPi);
  return site.runAsync(async () => {
    requireObject(options, "the options of `startPi`");
    const { mode = "session", pi = process.env.PI_HARNESS_PI || undefined, inspect = false, ...settings } = options;
    const remote = new RemoteSession();
    try {
      const prepared = await remote.prepare(settings, process.cwd(), {
        own: { mode, pi, inspect, trackSources: IS_WATCHED in process.env },
      });
      await remote.call("launch", {});
      return new TestPi(remote, prepared, site);
    } catch (failure) {
      remote.release();
      throw failure;
    }
  });
}
