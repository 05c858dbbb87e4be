// `t.events`. Pi's own objects are kept here, and how each call ended comes from the engine.
import type { AgentSessionEvent, UiListener } from "./guest.js";
import type { ToolResultRecord } from "./playbook.js";
import type { ToolCall } from "./protocol.generated.js";

type AgentMessage = Extract<AgentSessionEvent, { type: "message_end" }>["message"];

export interface ToolCallRecord {
  /** The index in the script of the reply that made the call. */
  step: number;
  toolName: string;
  input: Record<string, unknown>;
  /** Whether a hook's verdict was to block it. */
  blocked: boolean;
  blockReason?: string;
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
  toolCallsFor(name: string): ToolCallRecord[];
  toolResultsFor(name: string): ToolResultRecord[];
  blockedCalls(): ToolCallRecord[];
  uiCallsFor(method: string): UICallRecord[];
  /** The names of the tools that were called, in order. */
  toolSequence(): string[];
}

/** Suites compare the arguments of these with a list of two, whatever the extension gave. */
const WITH_TWO_ARGUMENTS = ["select", "confirm", "input", "editor", "notify", "setStatus", "setWidget"];

/** Its lists only ever gain items, so a test may keep one, or empty it. */
export class Collector {
  readonly events: TestEvents;
  #toolCalls: ToolCallRecord[] = [];
  #toolResults: ToolResultRecord[] = [];
  #known: { call: ToolCallRecord; hasResult: boolean }[] = [];
  #details = new Map<string, unknown>();

  /** `refresh` has `update` called, if there is news. */
  constructor(refresh: () => void) {
    const current = <List>(list: List) => {
      refresh();
      return list;
    };
    const [toolCalls, toolResults] = [this.#toolCalls, this.#toolResults];
    const events: TestEvents = {
      all: [],
      messages: [],
      ui: [],
      get toolCalls() {
        return current(toolCalls);
      },
      get toolResults() {
        return current(toolResults);
      },
      toolCallsFor: (name) => events.toolCalls.filter(({ toolName }) => toolName === name),
      toolResultsFor: (name) => events.toolResults.filter(({ toolName }) => toolName === name),
      blockedCalls: () => events.toolCalls.filter(({ blocked }) => blocked),
      uiCallsFor: (name) => events.ui.filter(({ method }) => method === name),
      toolSequence: () => events.toolCalls.map(({ toolName }) => toolName),
    };
    this.events = events;
  }

  onEvent = (event: AgentSessionEvent): void => {
    this.events.all.push(event);
    if (event.type !== "message_end") return;
    this.events.messages.push(event.message);
    if (event.message.role === "toolResult") this.#details.set(event.message.toolCallId, event.message.details);
  };

  onUiCall: UiListener = (method, args) => {
    const call: UICallRecord = { method, args: WITH_TWO_ARGUMENTS.includes(method) ? [args[0], args[1]] : args };
    // These show the user nothing.
    if (!/^(get|on)[A-Z]/.test(method)) this.events.ui.push(call);
    return (returned) => {
      call.returnValue = returned;
    };
  };

  /** The result with the details that Pi has, which JSON may have changed. */
  resultOf({ step, toolName, toolCallId, text, content, isError, details, mocked }: ToolCall): ToolResultRecord {
    const own = this.#details.has(toolCallId) ? this.#details.get(toolCallId) : details;
    return {
      step,
      toolName,
      toolCallId,
      text,
      content: content as ToolResultRecord["content"],
      isError,
      details: own,
      mocked,
    };
  }

  update(calls: ToolCall[]): void {
    for (const [index, call] of calls.entries()) {
      let known = this.#known[index];
      if (!known) {
        const { step, toolName, input } = call;
        known = { call: { step, toolName, input: input as ToolCallRecord["input"], blocked: false }, hasResult: false };
        this.#known.push(known);
        this.#toolCalls.push(known.call);
      }
      if (known.hasResult || call.outcome === null) continue;
      known.hasResult = true;
      if (call.blocked) Object.assign(known.call, { blocked: true, blockReason: call.blockReason ?? call.text });
      this.#toolResults.push(this.resultOf(call));
    }
  }
}
