// Short ways to write a turn and its replies. Their results have the shapes that pi-test-harness gave them.
import { invalid, refuseMore, requireObject } from "./options.js";
import type { ToolCall } from "./protocol.generated.js";
import type { AnyReply, Arguments, Delivery, Entry, PlaybookAction, ResultCallback } from "./script.js";

type TurnKeys = Pick<Entry, "images" | "expect">;

/** A prompt and the model's replies to it, from `when`. */
export interface Turn {
  prompt: string;
  actions: AnyReply[];
  more?: TurnKeys;
}

export class CallAction<Details = unknown> {
  readonly action: PlaybookAction;

  constructor(action: PlaybookAction) {
    this.action = action;
  }

  /** Has `callback` called with the result, before the model's next reply. If it throws, the test fails. */
  // biome-ignore lint/suspicious/noThenProperty: existing suites call it by this name.
  then(callback: ResultCallback<Details>, ...whenAwaited: never[]): CallAction<Details> {
    // An asynchronous function has returned this reply, and so JavaScript takes it for a promise.
    if (whenAwaited.length > 0 && String(callback).includes("[native code]")) {
      (callback as (value: unknown) => void)(this.action);
      return this;
    }
    refuseMore(whenAwaited, "then");
    this.action.thenCallback = inTurn(this.action.thenCallback, callback as ResultCallback);
    return this;
  }
}

/** Calls one and then the other. */
function inTurn<Argument>(first: ((given: Argument) => unknown) | undefined, second: (given: Argument) => unknown) {
  if (typeof second !== "function" || (first && typeof first !== "function"))
    throw invalid("`then` and `onResult` take a function");
  if (!first) return second;
  return async (given: Argument) => {
    await first(given);
    await second(given);
  };
}

/** The last argument of a short form, which must not repeat what the others say. */
function further<Keys>(name: string, taken: string[], more: Keys | undefined, extra: unknown[]): { more?: Keys } {
  // `map` passes an index and the list.
  if (typeof more === "number" && Array.isArray(extra[0])) return {};
  refuseMore(extra, name);
  if (more === undefined || more === null) return {};
  requireObject(more, `the last argument of \`${name}\``);
  const repeated = taken.find((key) => Object.hasOwn(more, key));
  if (repeated)
    throw invalid(`\`${name}\` takes \`${repeated}\` as an argument of its own, not among the further keys`);
  return { more };
}

/** The user sends `prompt`, and the model gives these replies, one for each request. */
export function when(prompt: string, replies: AnyReply[] = [], more?: TurnKeys, ...extra: never[]): Turn {
  if (!Array.isArray(replies)) throw invalid("`when` takes its replies as a list");
  const actions = replies.map((reply) => (reply instanceof CallAction ? reply.action : reply));
  return { prompt, actions, ...further("when", ["when", "then"], more, extra) };
}

/** The model calls a tool. A function gives the arguments only when the reply is due. */
export function calls<Details = unknown>(
  toolName: string,
  params: Arguments = {},
  more?: Delivery,
  ...extra: never[]
): CallAction<Details> {
  return new CallAction({ type: "call", toolName, params, ...further("calls", ["calls", "with"], more, extra) });
}

/** The model answers in words. */
export function says(
  text: string,
  more?: Omit<Delivery, "says" | "expect" | "capture" | "onResult">,
  ...extra: never[]
): PlaybookAction {
  return { type: "say", text, ...further("says", ["says"], more, extra) };
}

/** The key of an entry's replies. An entry is no promise. */
export const REPLIES = "then";

const asReply = (reply: unknown) => (typeof reply === "function" ? { replyWith: reply } : reply);

/** A turn or a reply with the keys of a scenario file. Anything else stays as it is. */
export function asKeys(given: object): object {
  if (given instanceof CallAction) return asKeys(given.action);
  if ("prompt" in given && "actions" in given) {
    const { prompt, actions, more, ...unknown } = given as Turn;
    return asKeys({ when: prompt, [REPLIES]: actions, ...more, ...unknown });
  }
  if ("then" in given && Array.isArray(given.then)) return { ...given, [REPLIES]: given.then.map(asReply) };
  const { type, text, toolName, params, thenCallback, more, ...unknown } = given as PlaybookAction;
  const onResult = thenCallback ? inTurn(more?.onResult, thenCallback as (call: ToolCall) => unknown) : more?.onResult;
  // A key of the other kind is kept, for the engine to refuse.
  const keys = { says: type === "say" ? (text ?? "") : text, calls: toolName, with: params };
  return type === "say" || type === "call" ? { ...keys, ...more, onResult, ...unknown } : given;
}
