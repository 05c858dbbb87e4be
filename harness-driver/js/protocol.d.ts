// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** A point in a reply. */
export type AbortPoint = "start" | "text" | "tool";

/** The answer to each question. */
export type Answers = {
  mock: ToolResult;
  dialog: unknown;
  model: Outcome;
  asking: null;
  plugIn: unknown;
};

/** Something that an extension published with `pi.events.emit`. */
export type BusMessage = {
  /** The channel. */
  channel?: string;
  /** The data, as it was at that moment. A function shows as `"[function]"`. */
  data?: unknown;
};

/** How a call ended, as the bridge saw it. */
export type CallEnding = {
  id: string;
  stage: Stage;
  /** The reason of the hook that blocked it. */
  reason?: string | null;
  /** The stack of what the tool or a hook threw. */
  stack?: string | null;
  mocked: boolean;
  /** The run had been aborted by the time the call ended. */
  aborted: boolean;
  /** The tool threw after the user had aborted. */
  interrupted: boolean;
};

/** Any command. */
export type Command = {
  /** Starts a run. The fact `ready` follows. */
  open: {
    config: Config;
  };
} | {
  /** Shuts a session down, and leaves its process running. It gives why that cannot serve another, if it cannot. */
  close: Record<string, never>;
} | {
  /** Undoes what the closed session did to its process. It gives what cannot be undone, if anything. */
  restore: Record<string, never>;
} | {
  /** Sends a prompt or a slash command. */
  prompt: {
    text: string;
    images: Array<Image>;
  };
} | {
  /** Sends a message during a run, as a user who types it. */
  interrupt: {
    text: string;
    asFollowUp: boolean;
  };
} | {
  /** Does a `!` command. */
  bash: {
    command: string;
    hidden: boolean;
  };
} | {
  /** Has the next `!` command give this instead of running. */
  mockBash: {
    output: string;
    exitCode: number;
  };
} | {
  /** Changes to the model `provider/id`. */
  model: {
    name: string;
  };
} | {
  /** Changes the thinking level. */
  thinking: {
    level: string;
  };
} | {
  /** Goes to an entry of the conversation's tree. */
  tree: {
    entryId: string;
    summarize: boolean;
  };
} | {
  /** Gives the entries from the root to the present one. */
  branch: Record<string, never>;
} | {
  /** Says whether the model keeps a run waiting for the next entry. If so, the present entry is over. */
  hold: {
    held: boolean;
  };
} | {
  /** Waits for what handlers put off, but not for the run. */
  catchUp: Record<string, never>;
} | {
  /** Lets the timers that are nearly due fire before a shutdown. */
  windDown: Record<string, never>;
} | {
  /** Sends a steering message. */
  steer: {
    text: string;
  };
} | {
  /** Queues a follow-up message. */
  followUp: {
    text: string;
  };
} | {
  /** Aborts the run when it gets to this point. */
  armAbort: {
    on: AbortPoint;
  };
} | {
  /** Starts a new session. */
  newSession: Record<string, never>;
} | {
  /** Reloads the extensions. */
  reload: Record<string, never>;
} | {
  /** Gives the id of the last prompt's entry. */
  lastPrompt: Record<string, never>;
} | {
  /** Forks from before an entry. */
  fork: {
    entryId: string;
  };
} | {
  /** Compacts the conversation. */
  compact: Record<string, never>;
} | {
  /** Publishes on the extensions' event bus. */
  emit: {
    channel: string;
    data: unknown;
  };
} | {
  /** Reports what has been loaded, if that has changed. */
  sync: Record<string, never>;
} | {
  /** Waits until Pi has nothing to do. After an entry, it also waits for what that entry put off. */
  settle: {
    afterEntry: boolean;
  };
} | {
  /** Gives the session's state. */
  state: Record<string, never>;
} | {
  /** Gives every tool. */
  tools: Record<string, never>;
} | {
  /** Gives the extensions' commands. */
  commands: Record<string, never>;
} | {
  /** Gives the session's entries. */
  entries: Record<string, never>;
} | {
  /** Passes one of its own commands to a plug-in. */
  plugIn: {
    name: string;
    command: unknown;
  };
} | {
  /** Waits until the terminal takes keys. */
  started: Record<string, never>;
} | {
  /** Waits until Pi has acted on this many bytes of keys, the last of which it may hold back for `escapeMs`. */
  consumed: {
    bytes: number;
    escapeMs: number | null;
    duringReply: boolean;
  };
} | {
  /** Waits until Pi has seen this size of terminal. */
  resized: {
    cols: number;
    rows: number;
  };
} | {
  /** Marks the next frame in the terminal's stream, and gives its number. There is none once Pi is quitting. */
  frame: Record<string, never>;
} | {
  /** Empties Pi's editor. */
  clearEditor: Record<string, never>;
} | {
  /** Gives what is in Pi's editor. */
  editor: Record<string, never>;
} | {
  /** Does what Ctrl+D does. */
  quit: Record<string, never>;
};

/** A slash command that an extension registered. */
export type CommandInfo = {
  /** Its name, without the slash. */
  name: string;
  /** Its description. */
  description?: string | null;
  /** The extension. */
  extension: string;
};

/** How a command ended. */
export type CommandResult = {
  done: unknown;
} | {
  refused: string;
} | {
  fault: string;
};

/** The settings of one run. */
export type Config = {
  mode: Mode;
  /** Pi's command line. */
  args: Array<string>;
  cwd: string;
  /** Pi's whole environment. */
  env: {
    [key: string]: string;
  };
  /** What `process.argv[1]` names. */
  entryScript: string;
  /** The tools that are mocked. */
  mocks: Array<string>;
  /** Pi's command line cannot turn a flag off. */
  falseFlags: Array<string>;
  /** Whether dialogs go to the test rather than to Pi's interface. */
  answerDialogs: boolean;
  /** Whether `ctx.ui.custom` does too. */
  answerCustom: boolean;
  /** Where the scripted model listens, unless the model is live. */
  modelOrigin: string | null;
  /** The key and the URL of the scripted model, for the providers that extensions bring. */
  modelKey: string | null;
  modelUrl: string | null;
  /** Whether the source files that are loaded are reported. */
  trackSources: boolean;
  /** Whether to wait for a debugger. */
  inspect: boolean;
  plugIns: Array<PlugInConfig>;
  /** The folder of Pi's own code. */
  piCode: string;
};

/** What a tool or a skill tells the model about itself. */
export type Definition = {
  /** `tool` or `skill`. */
  kind: string;
  /** Its name. */
  name: string;
  /** Its description. */
  description: string;
  /** A tool's line in the system prompt. */
  promptSnippet?: string | null;
  /** A tool's guidelines in the system prompt. */
  promptGuidelines?: Array<string>;
  /** The JSON Schema of a tool's arguments. */
  parameters?: unknown;
};

/** A question that an extension puts to the user. */
export type Dialog = {
  method: "confirm";
  title?: string | null;
  message?: string | null;
} | {
  method: "select";
  title?: string | null;
  options: Array<string>;
} | {
  method: "input";
  title?: string | null;
  placeholder?: string | null;
} | {
  method: "editor";
  title?: string | null;
  prefill?: string | null;
} | {
  method: "custom";
};

/** Pi's editor. */
export type EditorState = {
  text?: string | null;
  /** How many prompts and operations have begun. */
  begun: number;
};

/** An error that an extension's handler or renderer threw. */
export type ExtensionError = {
  /** The extension's path, or `command:NAME`. */
  extension?: string;
  /** The event that was being handled. */
  event?: string;
  /** The error's message. */
  error?: string;
  /** The JavaScript stack, if what was thrown has one. */
  stack?: string | null;
};

/** Something that happened in Pi's process. */
export type Fact = {
  unsupported: {
    what: string;
  };
} | {
  inspecting: {
    url: string;
  };
} | {
  source: {
    path: string;
  };
} | {
  compiling: {
    file?: string | null;
  };
} | {
  loaded: Loaded;
} | {
  inventory: Inventory;
} | {
  definition: Definition;
} | {
  mockable: {
    tool: string;
  };
} | {
  sessionFile: {
    path?: string | null;
  };
} | {
  startingModel: {
    isKnown: boolean;
    isBrought: boolean;
  };
} | {
  ready: Record<string, never>;
} | {
  basePrompt: {
    text: string;
  };
} | {
  event: {
    kind: string;
    event: unknown;
  };
} | {
  callEnded: CallEnding;
} | {
  aborted: Record<string, never>;
} | {
  entry: {
    entry: unknown;
  };
} | {
  ui: {
    id: number;
    method: string;
    args: Array<unknown>;
  };
} | {
  uiReturn: {
    id: number;
    value: unknown;
  };
} | {
  bus: BusMessage;
} | {
  noBus: Record<string, never>;
} | {
  tooWide: {
    what: string;
    extension: string;
    line: string;
    width: number;
    columns: number;
  };
} | {
  extensionError: ExtensionError;
} | {
  uncaught: {
    stack?: string | null;
  };
} | {
  console: {
    text: string;
  };
} | {
  plugIn: {
    name: string;
    fact: unknown;
  };
} | {
  shutdownRequested: Record<string, never>;
} | {
  disposing: Record<string, never>;
} | {
  disposed: Record<string, never>;
};

/** A flag that an extension registered. */
export type Flag = {
  name: string;
  /** `boolean` or `string`. */
  kind?: string | null;
};

/** A line from the bridge. */
export type FromBridge = {
  fact: Fact;
} | {
  question: {
    id: number;
    question: Question;
  };
} | {
  reply: {
    id: number;
    result: CommandResult;
  };
};

/** An attachment of a prompt. */
export type Image = {
  /** In Base64. */
  data: string;
  mimeType: string;
};

/** What has been loaded, apart from Pi's own extensions. */
export type Inventory = {
  /** The extensions' files. */
  extensions: Array<string>;
  /** Their tools. */
  tools: Array<Resource>;
  /** Their commands. */
  commands: Array<Resource>;
  /** Skills. */
  skills: Array<Resource>;
  /** Prompt templates. */
  prompts: Array<Resource>;
  /** Themes. */
  themes: Array<Resource>;
};

/** Pi has acted on keys. */
export type KeysTaken = {
  /** They made it quit. */
  quitting: boolean;
};

/** An extension that did not load. */
export type LoadError = {
  path: string;
  error: string;
  stack?: string | null;
};

/** The outcome of loading the extensions. */
export type Loaded = {
  errors: Array<LoadError>;
  flags: Array<Flag>;
};

/** How Pi runs. */
export type Mode = "session" | "rpc" | "print" | "json" | "tui";

/** What the client is to do. */
export type Outcome = {
  events: string;
} | {
  repost: {
    [key: string]: string;
  };
};

/** A plug-in to load. */
export type PlugInConfig = {
  name: string;
  /** The path of its module. */
  module: string;
  settings: unknown;
};

/** A `POST`. */
export type Post = {
  path: string;
  headers: {
    [key: string]: string;
  };
  body: string;
};

/** Something that the bridge is waiting to be told. */
export type Question = {
  mock: {
    tool: string;
    input: unknown;
  };
} | {
  dialog: Dialog;
} | {
  model: Post;
} | {
  asking: {
    model: string;
  };
} | {
  plugIn: {
    name: string;
    question: unknown;
  };
};

/** The reply to each command. */
export type Replies = {
  open: null;
  close?: string | null;
  restore?: string | null;
  prompt: null;
  interrupt: null;
  bash: null;
  mockBash: null;
  model: null;
  thinking: null;
  tree: null;
  branch: Array<unknown>;
  hold: null;
  catchUp: null;
  windDown: null;
  steer: null;
  followUp: null;
  armAbort: null;
  newSession: null;
  reload: null;
  lastPrompt?: string | null;
  fork: null;
  compact: null;
  emit: null;
  sync: null;
  settle: Settled;
  state: SessionState;
  tools: Array<ToolInfo>;
  commands: Array<CommandInfo>;
  entries: Array<unknown>;
  plugIn: null;
  started: null;
  consumed: KeysTaken;
  resized: null;
  frame?: number | null;
  clearEditor: null;
  editor: EditorState;
  quit: null;
};

/** Something that was loaded, and the file that it came from. */
export type Resource = {
  /** Its name. */
  name: string;
  /** The file. */
  path: string;
};

/** The state of the session. */
export type SessionState = {
  /** The model, as `provider/id`. */
  model?: string | null;
  /** The thinking level. */
  thinkingLevel: string;
  /** Where the session is saved, or will be once it has an answer. */
  sessionFile?: string | null;
  /** The session's id. */
  sessionId: string;
  /** The name that the session was given. */
  sessionName?: string | null;
  /** The system prompt. */
  systemPrompt: string;
  /** The messages in the model's context, without system messages. */
  messageCount: number;
  /** The tools that the model is offered. */
  activeTools: Array<string>;
};

/** Pi has settled. */
export type Settled = {
  /** It is not idle, but only keys can move it on. */
  needsKeys: boolean;
};

/** How far a call got. */
export type Stage = "rejected" | "blocked" | "hookThrew" | "allowed" | "threw" | "ran";

/** A line to the bridge. */
export type ToBridge = {
  command: {
    id: number;
    command: Command;
  };
} | {
  answer: {
    id: number;
    value: unknown;
  };
};

/** A tool that Pi knows. */
export type ToolInfo = {
  /** Its name. */
  name: string;
  /** Its description. */
  description: string;
  /** The JSON Schema of its arguments. */
  parameters?: unknown;
  /** The extension that registered it; `None` for Pi's own. */
  extension?: string | null;
  /** Whether the model is offered it. */
  active: boolean;
};

/** The result of a mocked tool. Text converts into one. */
export type ToolResult = {
  content: Array<unknown>;
  details: unknown;
  structuredContent?: unknown;
  isError: boolean;
  throws: string | null;
};
