// A scenario's keys, with the functions that a test may have in place of values.
import type { Pattern, RecordPattern } from "./pattern.js";
import type { HttpRequest, Mode, ModelRequest, Spawn, ToolCall } from "./protocol.generated.js";
import type * as File from "./scenario.generated.js";

type Replacing<Keys, Others> = Omit<Keys, keyof Others> & Others;
type Eventually<Value> = Value | Promise<Value>;
type OneOrMany<Item> = Item | Item[];
type Matching<Keys, Value> = Replacing<Keys, { match?: Pattern<Value> }>;

/** The arguments of a call, which the tool's own schema describes. */
// biome-ignore lint/suspicious/noExplicitAny: a mock takes them apart without casts.
export type Input = Record<string, any>;

export type Arguments = object | (() => Eventually<object>);

/** One reply of the model. */
export type Reply = Replacing<
  File.Reply,
  {
    with?: Arguments;
    expect?: Pattern<ToolCall>;
    sees?: Pattern<ModelRequest>;
    if?: Pattern<ModelRequest>;
    then?: AnyReply;
    else?: AnyReply;
    parallel?: AnyReply[];
    meanwhile?: Replacing<File.Meanwhile, { expect?: RecordPattern }>[];
    /** Makes the reply from the request. */
    replyWith?: (request: ModelRequest) => unknown;
    /** Is called with the request, before this reply is sent. */
    onRequest?: (request: ModelRequest) => unknown;
    /** For `calls`: is called with the finished call. */
    onResult?: (call: ToolCall) => unknown;
  }
>;

export type Delivery = Omit<Reply, "calls" | "with" | "parallel" | "fails" | "if" | "then" | "else" | "replyWith">;

/** A finished call, as a callback and `events.toolResults` have it. */
export interface ToolResultRecord {
  /** The index in the script of the reply that made the call. */
  step: number;
  toolName: string;
  toolCallId: string;
  /** The text blocks, joined by newlines. */
  text: string;
  content: Array<{ type: string; text?: string }>;
  isError: boolean;
  details?: unknown;
  /** What a script of codemode gets beside the content. */
  structuredContent?: unknown;
  /** For a nested call, the id of the call that made it. */
  parentToolCallId?: string;
  /** Whether a mock ran in the tool's place. */
  mocked: boolean;
}

export type ResultCallback = (result: ToolResultRecord & Omit<ToolCall, keyof ToolResultRecord>) => unknown;

/** One reply of the model, from `says` or `calls`. */
export interface PlaybookAction {
  type: "call" | "say";
  toolName?: string;
  params?: Arguments;
  text?: string;
  thenCallback?: ResultCallback;
  more?: Delivery;
}

export type AnyReply = PlaybookAction | { readonly action: PlaybookAction } | Reply | NonNullable<Reply["replyWith"]>;

/** A turn (`when`) or an operation (`do`). */
export type Entry = Replacing<File.Entry, { then?: AnyReply[]; expect?: RecordPattern; until?: RecordPattern }>;

/** What a tool returns in place of running. In a list, the last repeats. */
export type ToolMock = OneOrMany<File.MockResult | ((input: Input) => Eventually<File.MockResult>)>;

type Answer<Value, Detail> =
  OneOrMany<Value | null> | ((title: string, detail: Detail) => Eventually<Value | null | undefined>);

/** The user's answers to dialogs. `null` cancels. */
export interface MockUIConfig {
  /** The default is true. */
  confirm?: Answer<boolean, string>;
  /** An index or an option's text. The default is 0. */
  select?: Answer<number | string, string[]>;
  /** The default is empty text. */
  input?: Answer<string, string | undefined>;
  /** The default is empty text. */
  editor?: Answer<string, string | undefined>;
}

type McpServer = Replacing<File.McpServer, { tools?: Record<string, Replacing<File.McpTool, { result: ToolMock }>> }>;

/** A scenario's settings. Paths start from the current folder. */
export type StartOptions = Replacing<
  Omit<File.Scenario, "$schema" | "tests" | "modes" | "script" | "snapshot">,
  {
    /** How Pi runs. The default is `session`. */
    mode?: Mode;
    /** The Pi to run on: a version, `latest` or a path. */
    pi?: string;
    /** Waits for a debugger before the extensions load, and lifts the time limit. */
    inspect?: boolean;
    extensions?: (string | URL)[];
    mockTools?: Record<string, ToolMock>;
    mockUI?: MockUIConfig | false;
    mockPi?: OneOrMany<Matching<File.PiReply, Spawn>>;
    mockCommands?: Record<string, OneOrMany<Matching<File.CommandReply, Spawn>>>;
    mockHttp?: OneOrMany<Matching<File.HttpReply, HttpRequest>>;
    mockMcp?: Record<string, McpServer>;
    children?: { match?: Pattern<ModelRequest>; then: AnyReply[] }[];
    /** The limit for the start, for each entry and for the shutdown. */
    timeoutMs?: number;
    /** A pattern on the whole record, which `close` checks. With it, errors that it may describe wait until then. */
    expect?: RecordPattern;
  }
>;
