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
    meanwhile?: Meanwhile[];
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
export interface ToolResultRecord<Details = unknown> {
  /** The index in the script of the reply that made the call. */
  step: number;
  toolName: string;
  toolCallId: string;
  /** The text blocks, joined by newlines. */
  text: string;
  content: Array<{ type: string; text?: string }>;
  isError: boolean;
  details?: Details;
  /** What a script of codemode gets beside the content. */
  structuredContent?: unknown;
  /** For a nested call, the id of the call that made it. */
  parentToolCallId?: string;
  /** Whether a mock ran in the tool's place. */
  mocked: boolean;
}

export type ResultCallback<Details = unknown> = (
  result: ToolResultRecord<Details> &
    Omit<ToolCall, keyof ToolResultRecord> &
    (unknown extends Details ? unknown : { details: Details }),
) => unknown;

/** One reply of the model, from `says` or `calls`. */
export interface PlaybookAction {
  type: "call" | "say";
  toolName?: string;
  params?: Arguments;
  text?: string;
  thenCallback?: ResultCallback;
  more?: Delivery;
}

/** What `calls` gives. */
interface Call {
  readonly action: PlaybookAction;
  then(callback: ResultCallback): unknown;
}

export type AnyReply = PlaybookAction | Call | Reply | NonNullable<Reply["replyWith"]>;

type AnyEntry = Replacing<File.Entry, { then?: AnyReply[]; expect?: RecordPattern; until?: RecordPattern }>;

/** The keys that an entry can do without. A wait needs one of its two. */
type Optional = "images" | "data" | "until" | "at" | "hidden" | "output" | "exitCode" | "summarize";

type With<Own extends keyof AnyEntry, Needed extends Own> = Pick<AnyEntry, Own | "then" | "expect"> &
  Required<Pick<AnyEntry, Needed>> & { [Other in Exclude<keyof AnyEntry, Own | "then" | "expect">]?: undefined };

type Operation<Name> = Name extends "wait"
  ? { do: Name } & (With<"do" | "ms", "ms"> | With<"do" | "until", "until">)
  : Name extends File.Operation
    ? { do: Name } & With<File.EntryKeys[Name], Exclude<File.EntryKeys[Name], Optional>>
    : never;

/** A turn (`when`) or an operation (`do`), each with its own keys. */
export type Entry = With<File.EntryKeys["when"], "when"> | Operation<File.Operation>;

/** What the user does while a reply is held open. */
type Meanwhile = { expect?: RecordPattern } & (
  | (Operation<File.Meanwhile["do"]> & { steer?: undefined; followUp?: undefined })
  | { steer: Text; followUp?: undefined; do?: undefined }
  | { followUp: Text; steer?: undefined; do?: undefined }
);
type Text = NonNullable<File.Meanwhile["steer"]>;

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
  /** What `ctx.ui.custom` gives in `session` and `tui` mode: a value, a list of values, or a function. */
  custom?: unknown;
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
