// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Each takes an answer, `null` to cancel, or a list of these in which the last repeats. */
export type Answers = {
  /** The default is true. */
  confirm?: unknown;
  /** An index or an option's text. The default is 0. */
  select?: unknown;
  /** The default is empty text. */
  input?: unknown;
  /** The default is empty text. */
  editor?: unknown;
  /** What `ctx.ui.custom` gives in `session` and `tui` mode, in place of showing its component. */
  custom?: unknown;
};

/** A number of columns or rows. */
export type Cells = number;

export type Child = {
  /** A pattern on the child's first request. Without one, any child matches. */
  match?: unknown;
  /** The model's replies to it. */
  then: Array<Reply>;
};

export type CommandReply = {
  /** A pattern on the spawn; the reply serves only those that match. */
  match?: unknown;
  /** Written to standard output. */
  stdout?: string | number | boolean;
  /** Written to standard error. */
  stderr?: string | number | boolean;
  /** The default is 0. */
  exitCode?: number;
  /** How long it waits first. */
  delayMs?: number;
};

export type Cost = {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
};

/** A turn (`when`) or an operation (`do`). */
export type Entry = {
  /** The user's prompt or slash command. */
  when?: string | number | boolean;
  /** For `when`: the image files that are attached, or `data:` URLs. */
  images?: string | number | boolean | Array<string | number | boolean>;
  /** An operation. */
  do?: Operation;
  /** The model's replies. Without them, the model must not be asked. */
  then?: Array<Reply>;
  /** A pattern on the record of this entry alone. */
  expect?: unknown;
  /** For `emit`: the channel of the event bus. */
  channel?: string | number | boolean;
  /** For `emit`: what is published. */
  data?: unknown;
  /** For `wait` and `advance`: milliseconds. */
  ms?: number;
  /** For `wait`: a pattern on the record so far. */
  until?: unknown;
  /** For `type`: the text. */
  text?: string | number | boolean;
  /** For `press`: keys and chords, such as `Enter` and `Ctrl+C`. */
  keys?: string | number | boolean | Array<string | number | boolean>;
  /** For `resize`. */
  cols?: Cells;
  /** For `resize`. */
  rows?: Cells;
  /** For `bash`: what follows the `!`. */
  command?: string | number | boolean;
  /** For `bash`: keeps it from the model, as `!!` does. */
  hidden?: boolean;
  /** For `bash`: what it prints, in place of running. */
  output?: string | number | boolean;
  /** For `bash`: how it ends, in place of running. */
  exitCode?: number;
  /** For `model`: `provider/id`. For `tree`: a pattern on a message, or on its text. */
  to?: unknown;
  /** For `tree`: summarises the branch that is left. */
  summarize?: boolean;
  /** For `fork`: a pattern on a prompt, or on its text. The default is the last prompt. */
  at?: unknown;
  /** For `thinking`: such as `off` or `high`. */
  level?: string | number | boolean;
};

export type FurtherModel = {
  /** `provider/id`. */
  id: string | number | boolean;
  /** The default is that of `model`. */
  api?: "openai-completions" | "anthropic-messages" | "openai-responses";
  /** In tokens. */
  contextWindow?: number;
  /** Whether it has thinking levels. */
  reasoning?: boolean;
  /** Whether it takes images. */
  images?: boolean;
  /** Its prices for a million tokens. */
  cost?: Cost;
};

/** A way for a request to fail. */
export type HttpFault = "refused" | "cut" | "stall";

export type HttpReply = {
  /** A pattern on the request; the reply serves only those that match. */
  match?: unknown;
  /** The default is 200. */
  status?: number;
  /** The response's headers. */
  headers?: {
    [key: string]: string | number | boolean;
  };
  /** The body, or a list of pieces that are sent one by one. */
  body?: string | number | boolean | Array<string | number | boolean>;
  /** A body of JSON. */
  json?: unknown;
  /** How long the server waits first. */
  delayMs?: number;
  /** How the request fails. */
  fails?: HttpFault;
};

export type Isolation = "process";

export type McpServer = {
  /** How its tools reach the model, in the words of Pi's `mcp.json`, such as `direct`. */
  exposure?: string | number | boolean;
  /** Its tools, by name. */
  tools?: {
    [key: string]: McpTool;
  };
};

export type McpTool = {
  /** The default is its name. */
  description?: string | number | boolean;
  /** The JSON Schema of its arguments. The default takes any object. */
  inputSchema?: {
    [key: string]: unknown;
  };
  /** The JSON Schema of its structured content. A result that breaks it fails the test. */
  outputSchema?: {
    [key: string]: unknown;
  };
  /** Its `title`, `readOnlyHint`, `destructiveHint`, `idempotentHint` and `openWorldHint`. */
  annotations?: {
    [key: string]: unknown;
  };
  /** What it returns, as in `mockTools`. */
  result: MockResult | Array<MockResult>;
};

/** What the user does during a reply: `steer`, `followUp` or `do`. */
export type Meanwhile = {
  /** A steering message, as the user types it. */
  steer?: string | number | boolean;
  /** A message for when the agent has finished, as the user types it. */
  followUp?: string | number | boolean;
  /** An operation. */
  do?: StepOperation;
  /** A pattern on what this step adds to the record. */
  expect?: unknown;
  /** For `emit`: the channel of the event bus. */
  channel?: string | number | boolean;
  /** For `emit`: what is published. */
  data?: unknown;
  /** For `advance`: milliseconds. */
  ms?: number;
  /** For `type`: the text. */
  text?: string | number | boolean;
  /** For `press`: keys and chords, such as `Escape`. */
  keys?: string | number | boolean | Array<string | number | boolean>;
};

export type MockResult = string | number | boolean | ToolResult;

export type Model = {
  /** The provider API. */
  api?: "openai-completions" | "anthropic-messages" | "openai-responses";
  /** In tokens. */
  contextWindow?: number;
  /** The answer to Pi's own summary requests. */
  summary?: string | number | boolean;
};

export type Operation = "newSession" | "reload" | "fork" | "compact" | "restart" | "emit" | "wait" | "type" | "press" | "resize" | "bash" | "model" | "thinking" | "tree" | "advance";

export type PiReply = {
  /** A pattern on the spawn; the reply serves only those that match. */
  match?: unknown;
  /** The child's answer. The default echoes its task. */
  output?: string | number | boolean;
  /** Events to print in place of the answer. */
  jsonl?: Array<unknown>;
  /** Written to standard error. */
  stderr?: string | number | boolean;
  /** The default is 0. */
  exitCode?: number;
  /** How long it waits first. */
  delayMs?: number;
  /** The same as `delayMs`. */
  delay?: number;
  /** Files that it writes, by path. */
  writeFiles?: {
    [key: string]: string | number | boolean;
  };
};

/** One reply of the model: `says`, `calls`, `parallel`, `fails` or `if`. */
export type Reply = {
  /** Text. It may stand beside `calls` or `parallel`. */
  says?: string | number | boolean;
  /** The tool to call. */
  calls?: string | number | boolean;
  /** For `calls`: the arguments. */
  with?: {
    [key: string]: unknown;
  };
  /** For `calls`: a pattern on the call's record. */
  expect?: unknown;
  /** For `calls`: names for regular expressions on the result's text. */
  capture?: {
    [key: string]: string | number | boolean;
  };
  /** Several `calls` in one reply. */
  parallel?: Array<Reply>;
  /** A fault of the provider. */
  fails?: StreamFault | StatusFault;
  /** A pattern on the request, which chooses between `then` and `else`. */
  if?: unknown;
  /** For `if`: the reply when it matches. */
  then?: Reply;
  /** For `if`: the reply when it does not. */
  else?: Reply;
  /** A pattern that the request must match. */
  sees?: unknown;
  /** Names for regular expressions on the request's text; the last match counts. */
  captureRequest?: {
    [key: string]: string | number | boolean;
  };
  /** Reasoning that comes before the reply. */
  thinks?: string | number | boolean;
  /** The token counts to report. */
  usage?: Usage;
  /** How long the model waits first. */
  delayMs?: number;
  /** The user aborts once the text or the tool has started. */
  abort?: boolean;
  /** What the user does while this reply is held open. */
  meanwhile?: Array<Meanwhile>;
  /** `length` ends the reply as one that reached the limit on tokens. */
  stop?: Stop;
  /** The headers of the provider's response. */
  headers?: {
    [key: string]: string | number | boolean;
  };
};

/** A test of Pi extensions, for pi-harness. */
export type Scenario = {
  /** The JSON Schema, for editors. */
  $schema?: string | number | boolean;
  /** The version of the format: 1. */
  version?: number;
  /** The name in reports. The default is the file's. */
  name?: string | number | boolean;
  /** A note for readers. */
  description?: string | number | boolean;
  /** Scenarios that inherit the other keys of this file. */
  tests?: Array<Scenario>;
  /** How Pi runs; each mode gives a result. The default is `session`. */
  modes?: Array<"session" | "rpc" | "print" | "json" | "tui">;
  /** Extension files, package folders or Pi's own such as `builtin:mcp`, in load order. */
  extensions?: Array<string | number | boolean>;
  /** Skill files or folders. */
  skills?: Array<string | number | boolean>;
  /** Lets Pi find extensions, skills, prompts and context files in the run's own folders. */
  discover?: boolean;
  /** Values of the flags that extensions register. */
  flags?: {
    [key: string]: string | number | boolean;
  };
  /** Replaces Pi's system prompt. */
  systemPrompt?: string | number | boolean;
  /** The active tools. */
  tools?: Array<string | number | boolean>;
  /** Merged into Pi's `settings.json`. */
  settings?: {
    [key: string]: unknown;
  };
  /** The scripted model. */
  model?: Model;
  /** Further models that the script answers for: `provider/id`, or an object. */
  models?: Array<string | FurtherModel>;
  /** Whether Pi trusts the project. `ask` fires `project_trust`. */
  trust?: true | false | "ask";
  /** The date and time at which the extensions' clock stands until `do: advance`. */
  clock?: string | number | boolean;
  /** Where Pi's agent folder lies, in the working directory or, with `~/`, in the isolated home. */
  agentDir?: string | number | boolean;
  /** Added to the clean environment. */
  env?: {
    [key: string]: string | number | boolean;
  };
  /** A folder that is copied into the working directory. */
  fixture?: string | number | boolean;
  /** Files to write, by path. `~/` is the isolated home. */
  files?: {
    [key: string]: string | number | boolean;
  };
  /** What tools return in place of running. In a list, the last repeats. */
  mockTools?: {
    [key: string]: MockResult | Array<MockResult>;
  };
  /** The user's answers to dialogs. In `tui` mode, `false` leaves dialogs on the screen. */
  mockUI?: Answers | boolean;
  /** The replies of a fake `pi`. The last repeats. */
  mockPi?: PiReply | Array<PiReply>;
  /** The replies of stand-ins on `PATH`, by command. The last repeats. */
  mockCommands?: {
    [key: string]: CommandReply | Array<CommandReply>;
  };
  /** The replies to the extensions' HTTP requests. With this key, nothing leaves the machine. */
  mockHttp?: HttpReply | Array<HttpReply>;
  /** MCP servers on loopback, by name. */
  mockMcp?: {
    [key: string]: McpServer;
  };
  /** Scripts for real child agents. */
  children?: Array<Child>;
  /** Whether a tool that throws or is rejected fails the scenario. The default is true. */
  propagateErrors?: boolean;
  /** `process` gives a `session` scenario a Node process of its own. */
  isolation?: Isolation;
  /** The size of the terminal in `tui` mode. */
  terminal?: Terminal;
  /** The limit for the whole scenario. */
  timeoutMs?: number;
  /** Compares the normalised record with a `.snap` file. `{ bus: true }` adds the event bus to it. */
  snapshot?: boolean | SnapshotOptions;
  /** What the user does and the model replies. */
  script?: Array<Entry>;
  /** A pattern on the whole record, after shutdown. */
  expect?: unknown;
};

export type SnapshotOptions = {
  /** Whether it has what the extensions published on the event bus. */
  bus: boolean;
};

export type StatusFault = {
  /** The HTTP status, from 400 to 599. */
  status: number;
  /** The error's message. */
  message?: string | number | boolean;
};

export type StepOperation = "emit" | "press" | "type" | "advance";

export type Stop = "length";

export type StreamFault = "cut" | "stall" | "overflow";

export type Terminal = {
  /** The default is 80. */
  cols?: Cells;
  /** The default is 24. */
  rows?: Cells;
};

export type ToolResult = {
  /** Text, or a list of Pi's content blocks. */
  content?: unknown;
  /** What hooks and renderers see. */
  details?: unknown;
  /** What a script of codemode, or a client of MCP, gets beside the content. */
  structuredContent?: unknown;
  /** Marks the result as an error. */
  isError?: boolean;
  /** The tool throws this message instead. */
  throws?: string | number | boolean;
};

export type Usage = {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
};

/** The keys that take something other than further keys. */
export const PARTS = {
  "data": [
    "annotations",
    "capture",
    "captureRequest",
    "confirm",
    "content",
    "custom",
    "data",
    "details",
    "editor",
    "env",
    "files",
    "flags",
    "headers",
    "input",
    "inputSchema",
    "json",
    "outputSchema",
    "select",
    "settings",
    "structuredContent",
    "with",
    "writeFiles"
  ],
  "names": [
    "mockCommands",
    "mockMcp",
    "mockTools",
    "tools"
  ],
  "pattern": [
    "at",
    "expect",
    "if",
    "match",
    "sees",
    "to",
    "until"
  ]
};

/** The settings that `createTestSession` takes. */
export type GuestKey = "extensions" | "skills" | "flags" | "systemPrompt" | "tools" | "settings" | "model" | "models" | "fixture" | "files" | "mockTools" | "mockUI" | "children" | "propagateErrors" | "timeoutMs";

/** The keys that go with a turn, and with each operation. */
export type EntryKeys = {
  when: "when" | "images";
  newSession: "do";
  reload: "do";
  fork: "do" | "at";
  compact: "do";
  restart: "do";
  emit: "do" | "channel" | "data";
  wait: "do" | "ms" | "until";
  type: "do" | "text";
  press: "do" | "keys";
  resize: "do" | "cols" | "rows";
  bash: "do" | "command" | "hidden" | "output" | "exitCode";
  model: "do" | "to";
  thinking: "do" | "level";
  tree: "do" | "to" | "summarize";
  advance: "do" | "ms";
};
