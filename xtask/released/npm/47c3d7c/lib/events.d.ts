import type { AgentSessionEvent, UiListener } from "./guest.js";
import type { ToolResultRecord } from "./playbook.js";
import type { ToolCall } from "./protocol.generated.js";
type AgentMessage = Extract<AgentSessionEvent, {
    type: "message_end";
}>["message"];
export interface ToolCallRecord {
    step: number;
    toolName: string;
    input: Record<string, unknown>;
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
    toolSequence(): string[];
}
export declare class Collector {
    #private;
    readonly events: TestEvents;
    constructor(refresh: () => void);
    onEvent: (event: AgentSessionEvent) => void;
    onUiCall: UiListener;
    resultOf({ step, toolName, toolCallId, text, content, isError, details, mocked }: ToolCall): ToolResultRecord;
    update(calls: ToolCall[]): void;
}
export {};
