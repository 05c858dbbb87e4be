// The errors that a test gets.
import { untilOver } from "./loose-ends.js";

/** A failed test. */
export class HarnessFailure extends Error {
  override name = "HarnessFailure";
  /** What kind of thing went wrong, such as `expectation` or `extension-error`. */
  readonly kind: string;

  constructor(kind: string, text: string) {
    // Test runners would take the extension's frames, which the text quotes, for the start of the stack.
    super(text.replace(/^at (?=.*:\d+\)?$)/gm, "from "));
    this.kind = kind;
  }
}

/** A hook blocked a call. Nothing throws it: look at `blocked` in the call's record. */
export class ToolBlockedError extends Error {
  override name = "ToolBlockedError";
  readonly toolBlocked = true as const;
}

/** The place in a test at which it called one of our functions. */
export class CallSite {
  #holder: { stack?: string } = {};

  constructor(called: (...args: never[]) => unknown) {
    Error.captureStackTrace(this.#holder, called);
  }

  /** The file that made the call. */
  get file(): string | undefined {
    return /^\s+at (?:.*\()?(?:async )?((?:file:\/\/\/|\/|\w:[\\/]).*?)(?:\?.*)?:\d+:\d+\)?$/m.exec(
      this.#frames(),
    )?.[1];
  }

  /** Makes the stack of one of our own errors start here. What a test threw stays as it is. */
  claim(error: unknown): unknown {
    if (error instanceof HarnessFailure) error.stack = `${error.name}: ${error.message}\n${this.#frames()}`;
    return error;
  }

  run<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw this.claim(error);
    }
  }

  runAsync<T>(work: () => Promise<T>): Promise<T> {
    const call = (async () => work())().catch((error) => Promise.reject(this.claim(error)));
    const cause = "invalid: the process exited before this call had its verdict: await it";
    return untilOver(call, () => this.claim(new HarnessFailure("invalid", cause)));
  }

  #frames(): string {
    return String(this.#holder.stack).split("\n").slice(1).join("\n");
  }
}
