// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Something that an extension published with `pi.events.emit`. */
export type BusMessage = {
  /** The channel. */
  channel: string;
  /** The data, as it was at that moment. A function shows as `"[function]"`. */
  data: unknown;
};

/** `"default"` for the terminal's own, a number for one of its palette, or `"#rrggbb"`. */
export type Colour = string | number;

/** An entry that an extension added to the session. */
export type CustomEntry = {
  /** The extension's name for this kind of entry. */
  customType: string;
  /** Its data. */
  data: unknown;
};

/** What a package must bring. */
export type Expected = {
  /** Exactly this many extensions. */
  extensions?: number | null;
  /** These tools, among any others. */
  tools?: Array<string> | null;
  /** Exactly this many skills. */
  skills?: number | null;
};

/** An error that an extension's handler or renderer threw. */
export type ExtensionError = {
  /** The extension's path, or `command:NAME`. */
  extension: string;
  /** The event that was being handled. */
  event: string;
  /** The error's message. */
  error: string;
  /** The JavaScript stack, if what was thrown has one. */
  stack: string | null;
};

/** Why a request failed. */
export type Failed = {
  /** The kind of the first failure. */
  kind: string;
  /** All the failures, and the transcript. */
  text: string;
};

/** A line from the client. */
export type FromClient = {
  token: string;
} | {
  request: {
    id: number;
    request: Request;
  };
} | {
  returned: {
    id: number;
    value: unknown;
  };
} | {
  threw: {
    id: number;
    message: string;
  };
} | {
  bridge: {
    session: number;
    message: unknown;
  };
};

/** One HTTP request. */
export type HttpRequest = {
  /** The method, in capitals. */
  method: string;
  /** The whole URL. */
  url: string;
  /** The headers, with their names in lower case. */
  headers: {
    [key: string]: string;
  };
  /** The body as text. */
  body: string;
  /** The body, if it is JSON. */
  json: unknown;
  /** The status of the answer, if there was one. */
  status: number | null;
};

/** What Pi loaded from an installed package. */
export type Installation = {
  /** The folder of the installed copy. */
  folder: string;
  extensions: number;
  /** Whatever is wrong with the package. */
  extensionErrors: Array<string>;
  tools: Array<string>;
  skills: number;
};

/** Something that an extension left running after its shutdown. */
export type Leak = {
  /** `process`, `timer` or `handle`. */
  kind: string;
  /** A command line, or a description such as `an interval of 1000 ms`. */
  what: string;
  /** The file and the line that started it. */
  at: string | null;
  /** Whether Pi has not shut down yet, so that the extension may still stop it. */
  stillRunning?: boolean;
};

/** One call of a tool of a mock MCP server. */
export type McpCall = {
  /** The server. */
  server: string;
  /** The tool, as the server names it. */
  tool: string;
  /** The arguments. */
  input: unknown;
};

/** What a tool of an MCP server says about itself. */
export type McpListing = {
  description: string;
  inputSchema: {
    [key: string]: unknown;
  };
  outputSchema?: {
    [key: string]: unknown;
  } | null;
  annotations?: {
    [key: string]: unknown;
  } | null;
};

/** One message of the conversation. */
export type Message = {
  /** `user`, `assistant`, `toolResult` or `custom`. */
  role: string;
  /** The text blocks, joined by newlines. */
  text: string;
  /** Why an assistant message ended. */
  stopReason: string | null;
  /** The error that ended an assistant message. */
  errorMessage: string | null;
  /** The extension's name for a `custom` message. */
  customType?: string | null;
  /** The details of a `custom` message or of a result. */
  details?: unknown;
};

/** How Pi runs. */
export type Mode = "session" | "rpc" | "print" | "json" | "tui";

/** One request to the model. */
export type ModelRequest = {
  /** The system prompt. */
  system: string;
  /** The names of the tools on offer. */
  tools: Array<string>;
  /** The messages, without the system prompt. */
  messages: Array<RequestMessage>;
  /** The messages' texts, joined by newlines. */
  text: string;
  /** The body as the provider would get it. */
  payload: unknown;
  /** The model that was asked, as `provider/id`. */
  model: string;
  /** The HTTP headers, with their names in lower case. */
  headers: {
    [key: string]: string;
  };
};

/** How a tool call ended. */
export type Outcome = "ok" | "error" | "threw" | "blocked" | "hookThrew" | "rejected";

/** A record whose `requests` are given apart. */
export type PackedRecord = {
  record: RunRecord;
  requests: Array<PackedRequest>;
};

/** A request, as what it changes in the one before it. */
export type PackedRequest = {
  /** There is none if it is the same. */
  system: string | null;
  tools: Array<string>;
  /** How many of the earlier request's messages it starts with. */
  keptMessages: number;
  messages: Array<RequestMessage>;
  /** How many pieces of the earlier request's body it starts with. */
  firstPieces: number;
  /** How many it ends with. */
  lastPieces: number;
  /** The pieces between those. */
  pieces: Array<string>;
  model: string;
  headers: {
    [key: string]: string;
  };
};

/** One of Pi's raw events. */
export type PiEvent = {
  type: string;
  [key: string]: unknown;
};

/** Where Pi runs. */
export type Place = {
  own: {
    mode: string;
    pi?: string | null;
    inspect: boolean;
    trackSources: boolean;
  };
} | {
  guest: {
    runtime: string;
    runtimeVersion: string;
    pi: string;
    cwd?: string | null;
    strict: boolean;
    /** Whether a rejected call and a nested call that fails are warnings too. */
    forgivesFailedCalls: boolean;
  };
};

/** A session's folders. */
export type Prepared = {
  cwd: string;
  home: string;
  /** The module that joins a Pi in the client's process to the engine. */
  guestModule: string;
  mode: Mode;
  piVersion: string;
  /** The values of the `harness.…` variables. */
  variables: {
    [key: string]: string;
  };
};

/** How far a script has got. */
export type Progress = {
  toolCalls: Array<ToolCall>;
  nestedCalls: Array<ToolCall>;
  /** How many replies Pi has asked for. */
  consumed: number;
};

/** A file that the arguments of a fake `pi` named. */
export type PromptFile = {
  /** The path, as given. */
  path: string;
  /** The content. */
  text: string;
};

/** What each request gives. */
export type Replies = {
  prepare: Prepared;
  launch: null;
  run: null;
  close: null;
  abandon: null;
  review: null;
  expect: null;
  record: PackedRecord;
  transcript: string;
  snapshot: unknown;
  screen: ScreenData | null;
  context: string;
  sources: Array<string>;
  report: null;
  progress: Progress;
  fakePi: string;
  queueReply: null;
  resetFake: null;
  countCalls: number;
  serveMcp: string;
  install: Installation;
  release: null;
};

/** Something that the client has the engine do. */
export type Request = {
  prepare: {
    session: number;
    options: unknown;
    folder: string;
    place: Place;
  };
} | {
  launch: {
    session: number;
  };
} | {
  run: {
    session: number;
    entries: unknown;
  };
} | {
  close: {
    session: number;
  };
} | {
  abandon: {
    session: number;
    lines: number;
  };
} | {
  review: {
    session: number;
    lines: number;
  };
} | {
  expect: {
    session: number;
    pattern: unknown;
  };
} | {
  record: {
    session: number;
  };
} | {
  transcript: {
    session: number;
    bus: boolean;
  };
} | {
  snapshot: {
    session: number;
    bus: boolean;
  };
} | {
  screen: {
    session: number;
  };
} | {
  context: {
    session: number;
  };
} | {
  sources: {
    session: number;
  };
} | {
  report: {
    test: TestOutcome;
    sessions: Array<number>;
  };
} | {
  progress: {
    session: number;
    lines: number;
  };
} | {
  fakePi: {
    fixture: number;
  };
} | {
  queueReply: {
    fixture: number;
    reply: {
      [key: string]: unknown;
    };
  };
} | {
  resetFake: {
    fixture: number;
  };
} | {
  countCalls: {
    fixture: number;
  };
} | {
  serveMcp: {
    fixture: number;
    name: string;
    tools: {
      [key: string]: McpListing;
    };
    function: number;
  };
} | {
  install: {
    fixture: number;
    folder: string;
    pi?: string | null;
    expect: Expected;
  };
} | {
  release: {
    id: number;
  };
};

/** One message of a request, in the same form for every API. */
export type RequestMessage = {
  /** `user`, `assistant` or `toolResult`. */
  role: string;
  /** The text parts, joined by newlines. */
  text: string;
};

/** What happened in a run, to the parent agent. */
export type RunRecord = {
  /** The names of the tools that the model called, in order. */
  toolSequence: Array<string>;
  /** The model's tool calls with their results, in call order. */
  toolCalls: Array<ToolCall>;
  /** Every call of `ctx.ui`. */
  ui: Array<UiCall>;
  /** The conversation, without system messages. */
  messages: Array<Message>;
  /** What the model was sent for each scripted reply. */
  requests: Array<ModelRequest>;
  /** Custom session entries. */
  entries: Array<CustomEntry>;
  /** Errors that handlers and renderers threw. */
  extensionErrors: Array<ExtensionError>;
  /** The tools that the extensions registered. */
  tools: Array<string>;
  /** The commands that the extensions registered. */
  commands: Array<string>;
  /** The skills that were loaded. */
  skills: Array<string>;
  /** How often Pi retried a request. */
  retries: number;
  /** How often the conversation was compacted. */
  compactions: number;
  /** Calls of the fake `pi` and of stand-ins. In a run that has none, the real programs that the extensions started. */
  spawns: Array<Spawn>;
  /** Pi's standard output, in `rpc`, `print` and `json` mode. */
  stdout: string;
  /** Pi's standard error, which is where extensions' logging goes. */
  stderr: string;
  /** The exit code of the last Pi process that has ended. */
  exitCode: number | null;
  /** The terminal, in `tui` mode. */
  screen: string | null;
  /** Pi's raw events. */
  events: Array<PiEvent>;
  /** The calls that a tool or codemode made, in call order. */
  nestedCalls: Array<ToolCall>;
  /** The extensions' HTTP requests. Unless HTTP is mocked, only their methods and URLs are known. */
  http: Array<HttpRequest>;
  /** Calls of the mock MCP servers' tools. */
  mcpCalls: Array<McpCall>;
  /** What the extensions left running after a shutdown, and then what a Pi that goes on has running now. */
  leaks: Array<Leak>;
  /** In a run that has stand-ins, the real programs that the extensions started beside them. */
  otherPrograms: Array<Spawn>;
  /** What the extensions published on the event bus. */
  bus: Array<BusMessage>;
};

/** What the terminal shows. */
export type ScreenData = {
  text: string;
  rows: Array<Array<StyledText>>;
  cursor: Array<number>;
  cursorVisible: boolean;
};

/** One call of the fake `pi` or of a stand-in command. */
export type Spawn = {
  /** The command's name. */
  command: string;
  /** Its arguments. */
  args: Array<string>;
  /** The directory that it ran in. */
  cwd: string;
  /** What it was given on standard input. */
  stdin: string;
  /** The prompt of a fake `pi`. */
  task: string | null;
  /** The prompt files that a fake `pi` was given, as they were at the time of the call. */
  promptFiles: Array<PromptFile>;
};

/** How text is drawn. */
export type Style = {
  foreground: Colour;
  background: Colour;
  bold: boolean;
  dim: boolean;
  italic: boolean;
  underline: boolean;
  inverse: boolean;
};

/** A stretch of a row with one style. */
export type StyledText = {
  text: string;
  style: Style;
};

/** How a test that used Pi ended. */
export type TestOutcome = {
  /** The runner's id for it, which a retry or a rerun keeps. */
  id: string;
  file: string;
  name: string;
  durationMs: number;
  /** Its errors, as text. */
  failures: Array<string>;
};

/** A line to the client. */
export type ToClient = {
  version: string;
} | {
  refused: string;
} | {
  outcome: {
    id: number;
    value: unknown;
    failure: Failed | null;
    warnings: Array<string>;
  };
} | {
  call: {
    id: number;
    function: number;
    arguments: Array<unknown>;
    wanted: Wanted;
  };
} | {
  bridge: {
    session: number;
    line: string;
  };
};

/** One tool call and its result. */
export type ToolCall = {
  /** The index in the script of the reply that made the call. */
  step: number;
  /** The id that pairs the call with its result. */
  toolCallId: string;
  /** The tool. */
  toolName: string;
  /** The arguments, as the model sent them. */
  input: unknown;
  /** How it ended; `None` while it runs. */
  outcome: Outcome | null;
  /** Whether a hook's verdict was to block it. */
  blocked: boolean;
  /** The reason that the hook gave. */
  blockReason: string | null;
  /** The result's text blocks, joined by newlines. */
  text: string;
  /** The result's content blocks. */
  content: Array<unknown>;
  /** The result's details. */
  details: unknown;
  /** Whether the model was told that the call failed. */
  isError: boolean;
  /** Whether a mock ran in the tool's place. */
  mocked: boolean;
  /** For a nested call, the id of the call that made it. */
  parentToolCallId?: string | null;
  /** The partial results that the tool reported, each with `text`, `content` and `details`. */
  updates: Array<unknown>;
};

/** One call of a `ctx.ui` method. */
export type UiCall = {
  /** The method, such as `select` or `notify`. */
  method: string;
  /** The arguments in order. A function shows as `"[function]"`. */
  args: Array<unknown>;
  /** What the extension got back. */
  returnValue: unknown;
};

/** What is wanted of a function. */
export type Wanted = "nothing" | "value" | "toolResult";
