// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** One of the package's commands. */
export type Command = {
  name: string;
  /** The arguments that it offers. */
  completions: Array<string>;
};

/** What the package is kept from, and what it meets instead. */
export type Containment = {
  /** The folders that may be written to. */
  writable: Array<string>;
  world: World;
};

/** A stage of a call at which a tool is drawn. */
export type Drawing = {
  tool: string;
  /** What its renderer is given, in words. */
  given: string;
  input: unknown;
};

/** Something that keeps Node alive. */
export type Holder = {
  what: string;
  frames: Array<string>;
  isWork: boolean;
  /** For a one-shot timer that was set before the shutdown. */
  dueAtMs?: number | null;
};

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Settings;
  command: Task;
  fact: Seen;
  answer: null;
};

/** What the module reports. */
export type Seen = {
  sighting: Sighting;
} | {
  drawing: Drawing | null;
} | {
  stillAlive: StillAlive;
};

/** Where things are. */
export type Settings = {
  /** What is in the path of every installed file. */
  modules: string;
  /** A folder for the probe's own files. */
  folder: string;
  /** The package's name. */
  name: string;
  /** It is there when the package's tools and commands are run. */
  containment: Containment | null;
};

/** Something that a rule may take for a fault. */
export type Sighting = {
  kind: "uncaught";
  error: string;
  stale: boolean;
  frames: Array<string>;
  timer?: Array<string> | null;
} | {
  kind: "spawned";
  pid: number;
  frames: Array<string>;
} | {
  kind: "noise";
  text: string;
  frames: Array<string>;
} | {
  kind: "startupDialog";
  method: string;
  title: string;
  frames: Array<string>;
} | {
  kind: "tooWide";
  what: string;
  columns: number;
  width: number;
  line: string;
  frames: Array<string>;
} | {
  kind: "exited";
  frames: Array<string>;
} | {
  kind: "slowHandler";
  event: string;
} | {
  kind: "forcedShut";
} | {
  kind: "piWarning";
  about: string;
  path: string;
  message: string;
} | {
  kind: "toolsClobbered";
  frames: Array<string>;
} | {
  kind: "processCwd";
  frames: Array<string>;
} | {
  kind: "emptyCompaction";
  path: string;
} | {
  kind: "controls";
  commands: Array<Command>;
  shortcuts: Array<string>;
} | {
  kind: "madeUp";
  what: string;
} | {
  kind: "program";
  name: string;
} | {
  kind: "unsetVariable";
  name: string;
} | {
  kind: "settingsRead";
  path: string;
} | {
  kind: "settingsWritten";
  path: string;
  frames: Array<string>;
} | {
  kind: "toolCrash";
  tool: string;
  error: string;
  frames: Array<string>;
} | {
  kind: "abortIgnored";
  tool: string;
  program?: string | null;
  hasEnded: boolean;
  frames: Array<string>;
} | {
  kind: "lostUpdate";
  tool: string;
  path: string;
  frames: Array<string>;
} | {
  kind: "stuck";
  command: string;
};

/** Node has not exited. Times are in milliseconds since the shutdown. */
export type StillAlive = {
  atMs: number;
  holders: Array<Holder>;
  /** Node's own names for all that is active. */
  resources: Array<string>;
};

/** What the module can be made to do. */
export type Task = "fireOldTimers" | "passMinute" | "survey" | "watchCompaction" | {
  draw: {
    [key: string]: unknown;
  };
} | {
  impatient: boolean;
} | "exit" | {
  prompt: string;
};

/** How the programs and the servers that the package calls behave. */
export type World = "absent" | "failing" | "working" | "slow";
