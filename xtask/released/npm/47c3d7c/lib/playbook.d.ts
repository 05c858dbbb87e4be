import type { ToolCall } from "./protocol.generated.js";
import type { Arguments, Entry, Reply } from "./script.js";
type Delivery = Omit<Reply, "calls" | "with" | "parallel" | "fails" | "if" | "then" | "else" | "replyWith">;
type TurnKeys = Pick<Entry, "images" | "expect">;
export interface ToolResultRecord {
    step: number;
    toolName: string;
    toolCallId: string;
    text: string;
    content: Array<{
        type: string;
        text?: string;
    }>;
    isError: boolean;
    details?: unknown;
    mocked: boolean;
}
type ResultCallback = (result: ToolResultRecord & Omit<ToolCall, keyof ToolResultRecord>) => unknown;
export interface PlaybookAction {
    type: "call" | "say";
    toolName?: string;
    params?: Arguments;
    text?: string;
    thenCallback?: ResultCallback;
    more?: Delivery;
}
export type AnyReply = PlaybookAction | CallAction | Reply | NonNullable<Reply["replyWith"]>;
export interface Turn {
    prompt: string;
    actions: AnyReply[];
    more?: TurnKeys;
}
export declare class CallAction {
    readonly action: PlaybookAction;
    constructor(action: PlaybookAction);
    then(callback: ResultCallback, ...whenAwaited: never[]): CallAction;
}
export declare function when(prompt: string, replies?: AnyReply[], more?: TurnKeys): Turn;
export declare function calls(toolName: string, params?: Arguments, more?: Delivery): CallAction;
export declare function says(text: string, more?: Omit<Delivery, "says" | "expect" | "capture" | "onResult">): PlaybookAction;
export declare const REPLIES = "then";
export declare function asKeys(given: object): object;
export {};
