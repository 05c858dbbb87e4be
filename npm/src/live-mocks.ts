// The mocks of `createTestSession`. Suites change them between runs, so each is read when it is used.
import type { Input, MockUIConfig } from "./script.js";

export interface ToolResult {
  content: Array<{ type: string; text?: string }>;
  details?: unknown;
  isError?: boolean;
}

export type MockToolHandler =
  string | ToolResult | ((params: Input) => string | ToolResult | Promise<string | ToolResult>);

const DEFAULT_ANSWERS = { confirm: true, select: 0, input: "", editor: "" };

/** A failed assertion or a slip in the mock's own code, rather than a failure of the tool that it acts out. */
function isTheTestsFault(thrown: unknown): boolean {
  if (!(thrown instanceof Error)) return false;
  return (
    /Assert|^(Type|Reference)Error$/.test(thrown.name) ||
    "matcherResult" in thrown ||
    thrown.message.startsWith("expect(")
  );
}

export function liveTools(mocks: Record<string, MockToolHandler> = {}): object {
  const live = (name: string) => async (input: Input) => {
    const mock = mocks[name];
    try {
      return typeof mock === "function" ? await mock(input) : mock;
    } catch (thrown) {
      if (isTheTestsFault(thrown)) throw thrown;
      return { throws: thrown instanceof Error ? thrown.message : String(thrown) };
    }
  };
  return Object.fromEntries(
    Object.keys(mocks).flatMap((name) => (mocks[name] === undefined ? [] : [[name, live(name)]])),
  );
}

export function liveUser(answers: MockUIConfig = {}): object {
  const live = Object.entries(DEFAULT_ANSWERS).map(([kind, usual]) => {
    const answerNow = (...question: unknown[]) => {
      const answer: unknown = Reflect.get(answers, kind) ?? usual;
      return typeof answer === "function" ? answer(...question) : answer;
    };
    return Array.isArray(Reflect.get(answers, kind)) ? [] : [[kind, answerNow]];
  });
  // What else is there is left for the engine to take or to refuse.
  return { ...answers, ...Object.fromEntries(live.flat()) };
}
