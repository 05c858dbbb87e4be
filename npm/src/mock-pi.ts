// `createMockPi`: a fake `pi` on this process's PATH.
import { delimiter } from "node:path";
import { encodeData } from "./encode.js";
import { engine } from "./engine.js";
import { CallSite } from "./failure.js";
import { refuseMore } from "./options.js";

/** What the fake does on one call. */
export interface MockPiCall {
  /** Its answer. The default echoes the task. */
  output?: string;
  exitCode?: number;
  stderr?: string;
  /** How long it waits first, in milliseconds. */
  delay?: number;
  /** The lines to print in place of the answer. */
  jsonl?: (object | string)[];
  /** Files that it writes, by path. */
  writeFiles?: Record<string, string>;
}

export interface MockPi {
  /** The folder that the fake is in. */
  readonly dir: string;
  /** Puts the fake at the front of `PATH`. */
  install(): void;
  /** Takes it off `PATH`, and removes it. */
  uninstall(): void;
  /** Queues a reply. The last repeats. */
  onCall(response: MockPiCall): void;
  /** Forgets the replies and the calls. */
  reset(): void;
  callCount(): number;
}

/** Makes a fake `pi`, for an extension that starts child agents. */
export function createMockPi(...extra: never[]): MockPi {
  refuseMore(extra, "createMockPi");
  const server = engine();
  const fixture = server.newId();
  const make = () => server.callBlocking("fakePi", { fixture });
  let dir = new CallSite(createMockPi).run(make);
  let isInstalled = false;
  /** Once it has been removed, how often it had been called. */
  let lastCount: number | undefined;

  const callCount = () => lastCount ?? server.callBlocking("countCalls", { fixture });
  const revive = () => {
    if (lastCount !== undefined) dir = make();
    lastCount = undefined;
  };
  const onCall = (response: MockPiCall): void => {
    revive();
    new CallSite(onCall).run(() =>
      server.callBlocking("queueReply", { fixture, reply: encodeData(response, "onCall") as Record<string, unknown> }),
    );
  };
  return {
    get dir() {
      return dir;
    },
    install() {
      if (isInstalled) return;
      revive();
      isInstalled = true;
      process.env.PATH = [dir, process.env.PATH ?? []].flat().join(delimiter);
    },
    uninstall() {
      if (!isInstalled) return;
      isInstalled = false;
      process.env.PATH = (process.env.PATH ?? "")
        .split(delimiter)
        .filter((folder) => folder !== dir)
        .join(delimiter);
      lastCount = callCount();
      server.callBlocking("release", { id: fixture });
    },
    reset() {
      if (lastCount === undefined) server.callBlocking("resetFake", { fixture });
      else lastCount = 0;
    },
    onCall,
    callCount,
  };
}
