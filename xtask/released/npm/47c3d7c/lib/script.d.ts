import type { Pattern, RecordPattern } from "./pattern.js";
import type { AnyReply } from "./playbook.js";
import type { HttpRequest, Mode, ModelRequest, Spawn, ToolCall } from "./protocol.generated.js";
import type * as File from "./scenario.generated.js";
type Replacing<Keys, Others> = Omit<Keys, keyof Others> & Others;
type Eventually<Value> = Value | Promise<Value>;
type OneOrMany<Item> = Item | Item[];
type Matching<Keys, Value> = Replacing<Keys, {
    match?: Pattern<Value>;
}>;
export type Input = Record<string, any>;
export type Arguments = object | (() => Eventually<object>);
export type Reply = Replacing<File.Reply, {
    with?: Arguments;
    expect?: Pattern<ToolCall>;
    sees?: Pattern<ModelRequest>;
    if?: Pattern<ModelRequest>;
    then?: AnyReply;
    else?: AnyReply;
    parallel?: AnyReply[];
    meanwhile?: Replacing<File.Meanwhile, {
        expect?: RecordPattern;
    }>[];
    replyWith?: (request: ModelRequest) => unknown;
    onRequest?: (request: ModelRequest) => unknown;
    onResult?: (call: ToolCall) => unknown;
}>;
export type Entry = Replacing<File.Entry, {
    then?: AnyReply[];
    expect?: RecordPattern;
    until?: RecordPattern;
}>;
export type ToolMock = OneOrMany<File.MockResult | ((input: Input) => Eventually<File.MockResult>)>;
type Answer<Value, Detail> = OneOrMany<Value | null> | ((title: string, detail: Detail) => Eventually<Value | null | undefined>);
export interface MockUIConfig {
    confirm?: Answer<boolean, string>;
    select?: Answer<number | string, string[]>;
    input?: Answer<string, string | undefined>;
    editor?: Answer<string, string | undefined>;
}
type McpServer = Replacing<File.McpServer, {
    tools?: Record<string, Replacing<File.McpTool, {
        result: ToolMock;
    }>>;
}>;
export type StartOptions = Replacing<Omit<File.Scenario, "$schema" | "tests" | "modes" | "script" | "snapshot">, {
    mode?: Mode;
    pi?: string;
    inspect?: boolean;
    extensions?: (string | URL)[];
    mockTools?: Record<string, ToolMock>;
    mockUI?: MockUIConfig | false;
    mockPi?: OneOrMany<Matching<File.PiReply, Spawn>>;
    mockCommands?: Record<string, OneOrMany<Matching<File.CommandReply, Spawn>>>;
    mockHttp?: OneOrMany<Matching<File.HttpReply, HttpRequest>>;
    mockMcp?: Record<string, McpServer>;
    children?: {
        match?: Pattern<ModelRequest>;
        then: AnyReply[];
    }[];
    timeoutMs?: number;
    expect?: RecordPattern;
}>;
export {};
