// The mocks of `createTestSession`. Suites change them between runs, so each is read when it is used.
import { invalid, requireObject } from "./options.js";
import type { Input, MockUIConfig } from "./script.js";

export interface ToolResult {
  content: Array<{ type: string; text?: string }>;
  details?: unknown;
  structuredContent?: unknown;
  isError?: boolean;
}

export type MockToolHandler =
  string | ToolResult | ((params: Input) => string | ToolResult | Promise<string | ToolResult>);

const DEFAULT_ANSWERS = { confirm: true, select: 0, input: "", editor: "" };

const namesOf = (mocks: Record<string, MockToolHandler>) =>
  Object.keys(mocks).filter((name) => mocks[name] !== undefined);

export function liveTools(mocks: Record<string, MockToolHandler> = {}): object {
  requireObject(mocks, "`mockTools`");
  const live = (name: string) => (input: Input) => {
    const mock = mocks[name];
    return typeof mock === "function" ? mock(input) : mock;
  };
  return Object.fromEntries(namesOf(mocks).map((name) => [name, live(name)]));
}

/** Which tools are mocked is fixed at the start, so the real tool would run in place of a later mock. */
export function refuseLateMocks(mocks: Record<string, MockToolHandler> = {}, live: object): void {
  const late = namesOf(mocks).find((name) => !Object.hasOwn(live, name));
  if (late) throw invalid(`\`${late}\` was added to \`mockTools\` after the session started: name it from the start`);
}

export function liveUser(answers: MockUIConfig = {}): object {
  requireObject(answers, "`mockUI`");
  const live: unknown[][][] = Object.entries(DEFAULT_ANSWERS).map(([kind, usual]) => {
    const answerNow = (...question: unknown[]) => {
      const answer: unknown = Reflect.get(answers, kind) ?? usual;
      return typeof answer === "function" ? answer(...question) : answer;
    };
    return Array.isArray(Reflect.get(answers, kind)) ? [] : [[kind, answerNow]];
  });
  const custom = () => (typeof answers.custom === "function" ? answers.custom() : answers.custom);
  if (answers.custom !== undefined && !Array.isArray(answers.custom)) live.push([["custom", custom]]);
  // What else is there is left for the engine to take or to refuse.
  return { ...answers, ...Object.fromEntries(live.flat()) };
}
