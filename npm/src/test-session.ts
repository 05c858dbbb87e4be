// `createTestSession`: a Pi in the test's own process.
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Collector, type TestEvents } from "./events.js";
import { CallSite } from "./failure.js";
import type { AgentSession, ExtensionFactory, Guest, JoinEngine } from "./guest.js";
import { liveTools, liveUser, type MockToolHandler, refuseLateMocks } from "./live-mocks.js";
import { concludeAtTheEnd, throwStrays } from "./loose-ends.js";
import { requireObject } from "./options.js";
import { asKeys, REPLIES, type Turn } from "./playbook.js";
import { findPi, importPi, requireNewEnoughNode, saveCompiled } from "./project.js";
import type { ToolCall } from "./protocol.generated.js";
import { RemoteSession } from "./remote.js";
import type { GuestKey } from "./scenario.generated.js";
import type { Entry, MockUIConfig, Reply, StartOptions } from "./script.js";
import { IS_WATCHED, noteLoaded, UNKNOWN } from "./witnesses.js";

export interface TestSessionOptions extends Pick<StartOptions, Exclude<GuestKey, "mockTools" | "mockUI">> {
  /** Extensions as functions, which load after those in files. */
  extensionFactories?: ExtensionFactory[];
  /** The working directory and the agent folder, which paths start from. The default is a temporary folder. */
  cwd?: string;
  /** What tools return in place of running. */
  mockTools?: Record<string, MockToolHandler>;
  mockUI?: MockUIConfig;
  /** Makes each warning a failure. */
  strict?: boolean;
}

export interface TestSession {
  /** The real session. */
  readonly session: AgentSession;
  readonly cwd: string;
  readonly events: TestEvents;
  /** How many replies of the last `run` Pi has asked for, and how many it has not. */
  readonly playbook: { consumed: number; remaining: number };
  /** Plays turns in order, and rejects at a failure. */
  run(...turns: (Turn | Entry)[]): Promise<void>;
  /** Ends the session at once, with no `session_shutdown`. It throws a failure that no call has given yet. */
  dispose(): void;
  /** Fires `session_shutdown`, and ends the session. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** Starts a real Pi session in this process, with a scripted model. */
export function createTestSession(options: TestSessionOptions = {}): Promise<TestSession> {
  const site = new CallSite(createTestSession);
  return site.runAsync(() => openSession(options, site));
}

/** What an entry point for another harness's suites does differently. */
export interface Dialect {
  /** Nested calls are in `events` beside the model's. */
  listsNested?: boolean;
  /** A call that Pi rejects and a nested call that fails are warnings. */
  forgivesFailedCalls?: boolean;
}

export async function openSession(
  options: TestSessionOptions,
  site: CallSite,
  dialect: Dialect = {},
): Promise<TestSession> {
  const { listsNested = false, forgivesFailedCalls = false } = dialect;
  requireObject(options, "the options of `createTestSession`");
  const piFolder = findPi(site.file);
  requireNewEnoughNode();
  const { cwd: given, extensionFactories, strict = false, mockTools, mockUI, systemPrompt, ...others } = options;
  const ownCwd = given ? resolve(given) : undefined;
  if (ownCwd) mkdirSync(ownCwd, { recursive: true });
  const remote = new RemoteSession();
  const { engine, id } = remote;
  let guest: Guest | undefined;
  let hasEnded = false;
  let linesRead = 0;
  let consumed = 0;
  let lastRun = { from: 0, replies: 0 };
  const collector = new Collector(refresh, listsNested);
  let stopWatching = () => {};

  function refresh(): void {
    const lines = guest?.channel.lines ?? 0;
    if (hasEnded || engine.isLost || lines === linesRead) return;
    const progress = remote.callBlocking("progress", { lines });
    collector.update(progress.toolCalls, progress.nestedCalls);
    consumed = progress.consumed;
    // A reply may yet be served for a request among these lines.
    linesRead = guest?.session()?.isIdle ? lines : 0;
  }

  function end(): void {
    refresh();
    hasEnded = true;
    stopWatching();
    engine.bridges.delete(id);
    engine.keepAlive(remote, false);
    guest?.dispose();
    remote.release();
    saveCompiled();
  }

  try {
    const settings = {
      ...others,
      systemPrompt: systemPrompt || undefined,
      mockTools: liveTools(mockTools),
      mockUI: liveUser(mockUI),
    };
    const place = {
      guest: {
        runtime: process.execPath,
        runtimeVersion: process.versions.node,
        pi: piFolder,
        cwd: ownCwd,
        strict,
        forgivesFailedCalls,
      },
    };
    const preparing = remote.prepare(settings, ownCwd ?? process.cwd(), place);
    const importing = importPi(piFolder);
    // The engine's failure comes first, since it refuses a Pi that is too old to import.
    importing.catch(() => {});
    if (IS_WATCHED in process.env) noteLoaded([UNKNOWN]);
    const prepared = await preparing;
    const cwd = ownCwd ?? prepared.cwd;
    const [pi, { joinEngine }] = await Promise.all([
      importing,
      import(pathToFileURL(prepared.guestModule).href) as Promise<{ joinEngine: JoinEngine }>,
    ]);
    const joined = joinEngine(pi, {
      cwd,
      extensionFactories,
      write: (line) => void (hasEnded || engine.sendFromBridge(id, line)),
      onWaiting: (isWaiting) => engine.keepAlive(remote, isWaiting && !hasEnded),
      onEvent: collector.onEvent,
      onUiCall: collector.onUiCall,
    });
    guest = joined;
    engine.bridges.set(id, { receive: (line) => joined.channel.receive(line), onLost: () => joined.dispose() });
    await remote.call("launch", {});

    const run = (...turns: (Turn | Entry)[]): Promise<void> =>
      new CallSite(run).runAsync(async () => {
        refuseLateMocks(mockTools, settings.mockTools);
        const entries = turns.map((turn) => withOwnResults(asKeys(turn) as Entry, collector));
        refresh();
        lastRun = { from: consumed, replies: entries.flatMap((entry) => entry.then ?? []).length };
        await remote.run(entries).finally(refresh);
      });
    const dispose = (): void => {
      if (hasEnded) return;
      new CallSite(dispose).run(() => {
        try {
          if (!engine.isLost) remote.callBlocking("abandon", { lines: joined.channel.lines });
        } finally {
          end();
        }
        throwStrays();
      });
    };
    const close = (): Promise<void> =>
      new CallSite(close).runAsync(async () => {
        if (!hasEnded) await remote.call("close", {}).finally(end).finally(throwStrays);
      });
    // It is left as it is, since a later hook of the test's may still close it.
    const review = () =>
      site.run(() => void (engine.isLost || remote.callBlocking("review", { lines: joined.channel.lines })));
    stopWatching = concludeAtTheEnd({ review, conclude: async () => review(), concludeAtOnce: review });
    return {
      get session() {
        return joined.session() as AgentSession;
      },
      get playbook() {
        refresh();
        return { consumed: consumed - lastRun.from, remaining: lastRun.replies - (consumed - lastRun.from) };
      },
      cwd,
      events: collector.events,
      run,
      dispose,
      close,
      [Symbol.asyncDispose]: close,
    };
  } catch (failure) {
    end();
    throw failure;
  }
}

/** Has each callback get the details that Pi has. */
function withOwnResults(entry: Entry, collector: Collector): Entry {
  const replies = entry.then?.map((given) => {
    const { onResult, ...reply }: Reply = asKeys(given);
    if (!onResult) return given;
    return { ...reply, onResult: (call: ToolCall) => onResult({ ...call, ...collector.resultOf(call) } as ToolCall) };
  });
  return { ...entry, [REPLIES]: replies };
}
