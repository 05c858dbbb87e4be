// `t.events`. Pi's own objects are kept here, and how each call ended comes from the engine.
import type { AgentSessionEvent, UiListener } from "./guest.js";
import type { ToolCall } from "./protocol.generated.js";
import type { ToolResultRecord } from "./script.js";

type AgentMessage = Extract<AgentSessionEvent, { type: "message_end" }>["message"];

export interface ToolCallRecord {
  /** The index in the script of the reply that made the call. */
  step: number;
  toolName: string;
  input: Record<string, unknown>;
  /** Whether a hook's verdict was to block it. */
  blocked: boolean;
  blockReason?: string;
  /** In a nested call, and in every call of `pi-harness/abdwhb`. */
  toolCallId?: string;
  /** For a nested call, the id of the call that made it. */
  parentToolCallId?: string;
}

export interface UICallRecord {
  method: string;
  args: unknown[];
  returnValue?: unknown;
}

export interface TestEvents {
  readonly all: AgentSessionEvent[];
  readonly messages: AgentMessage[];
  readonly toolCalls: ToolCallRecord[];
  readonly toolResults: ToolResultRecord[];
  readonly ui: UICallRecord[];
  /** With the calls that a tool or codemode made. */
  toolCallsFor(name: string): ToolCallRecord[];
  toolResultsFor<Details = unknown>(name: string): ToolResultRecord<Details>[];
  blockedCalls(): ToolCallRecord[];
  uiCallsFor(method: string): UICallRecord[];
  /** The names of the tools that were called, in order. */
  toolSequence(): string[];
}

/** Suites compare the arguments of these with a list of two, whatever the extension gave. */
const WITH_TWO_ARGUMENTS = ["select", "confirm", "input", "editor", "notify", "setStatus", "setWidget"];

interface Lists {
  calls: ToolCallRecord[];
  results: ToolResultRecord[];
}

/** Its lists only ever gain items, so a test may keep one, or empty it. */
export class Collector {
  readonly events: TestEvents;
  #listed: Lists = { calls: [], results: [] };
  #nested: Lists;
  #known = new Map<string, { call: ToolCallRecord; hasResult: boolean }>();
  /** The ids of the calls, in the order in which Pi began and ended them. */
  #begun: string[] = [];
  #ended = new Map<string, { details?: unknown; structuredContent?: unknown }>();

  /** `refresh` has `update` called, if there is news. Nested calls are among the others if it `listsNested`. */
  constructor(refresh: () => void, listsNested: boolean) {
    const [listed, nested] = [this.#listed, listsNested ? this.#listed : { calls: [], results: [] }];
    this.#nested = nested;
    const all = <Name extends keyof Lists>(name: Name) => {
      refresh();
      return [...listed[name], ...(listsNested ? [] : nested[name])] as Lists[Name];
    };
    const events: TestEvents = {
      all: [],
      messages: [],
      ui: [],
      get toolCalls() {
        refresh();
        return listed.calls;
      },
      get toolResults() {
        refresh();
        return listed.results;
      },
      toolCallsFor: (name) => all("calls").filter(({ toolName }) => toolName === name),
      toolResultsFor: <Details>(name: string) =>
        all("results").filter(({ toolName }) => toolName === name) as ToolResultRecord<Details>[],
      blockedCalls: () => all("calls").filter(({ blocked }) => blocked),
      uiCallsFor: (name) => events.ui.filter(({ method }) => method === name),
      toolSequence: () => events.toolCalls.map(({ toolName }) => toolName),
    };
    this.events = events;
  }

  onEvent = (event: AgentSessionEvent): void => {
    this.events.all.push(event);
    if (event.type === "tool_execution_start") this.#begun.push(event.toolCallId);
    if (event.type === "tool_execution_end") this.#ended.set(event.toolCallId, { ...event.result });
    if (event.type !== "message_end") return;
    const { message } = event;
    this.events.messages.push(message);
    if (message.role !== "toolResult") return;
    this.#ended.set(message.toolCallId, { ...this.#ended.get(message.toolCallId), details: message.details });
  };

  onUiCall: UiListener = (method, args) => {
    const call: UICallRecord = { method, args: WITH_TWO_ARGUMENTS.includes(method) ? [args[0], args[1]] : args };
    // These show the user nothing.
    if (!/^(get|on)[A-Z]/.test(method)) this.events.ui.push(call);
    return (returned) => {
      call.returnValue = returned;
    };
  };

  /** The result with the data that Pi has, which JSON may have changed. */
  resultOf(call: ToolCall): ToolResultRecord {
    const { step, toolName, toolCallId, parentToolCallId, text, isError, mocked } = call;
    const { details, structuredContent } = this.#ended.get(toolCallId) ?? { details: call.details };
    const content = call.content as ToolResultRecord["content"];
    return {
      ...{ step, toolName, toolCallId, text, content, isError, details, mocked },
      ...(structuredContent !== undefined && { structuredContent }),
      ...(parentToolCallId && { parentToolCallId }),
    };
  }

  update(calls: ToolCall[], nestedCalls: ToolCall[]): void {
    const isOneList = this.#nested === this.#listed;
    // A test's own model may give two calls one id.
    const keyed = [calls, nestedCalls].flatMap((list, at) =>
      list.map((call, index) => ({ call, key: `${at}:${index}` })),
    );
    const news = keyed.filter(({ key }) => !this.#known.get(key)?.hasResult);
    const inOrderOf = (ids: string[]) =>
      isOneList
        ? news.toSorted((a, b) => ids.lastIndexOf(a.call.toolCallId) - ids.lastIndexOf(b.call.toolCallId))
        : news;
    const listsOf = (call: ToolCall) => (call.parentToolCallId ? this.#nested : this.#listed);
    for (const { call, key } of inOrderOf(this.#begun).filter(({ key }) => !this.#known.has(key))) {
      const { step, toolName, toolCallId, parentToolCallId } = call;
      const ids = (isOneList || parentToolCallId) && { toolCallId, parentToolCallId: parentToolCallId ?? undefined };
      const begun = { step, toolName, input: call.input as ToolCallRecord["input"], blocked: false, ...ids };
      this.#known.set(key, { call: begun, hasResult: false });
      listsOf(call).calls.push(begun);
    }
    for (const { call, key } of inOrderOf([...this.#ended.keys()])) {
      const known = this.#known.get(key);
      if (!known || call.outcome === null) continue;
      known.hasResult = true;
      if (call.blocked) Object.assign(known.call, { blocked: true, blockReason: call.blockReason ?? call.text });
      listsOf(call).results.push(this.resultOf(call));
    }
  }
}
