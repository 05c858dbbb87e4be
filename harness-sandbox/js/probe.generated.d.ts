// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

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
  stillAlive: StillAlive;
};

/** Where things are. */
export type Settings = {
  /** What is in the path of every installed file. */
  modules: string;
  /** A folder for the probe's own files. */
  folder: string;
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
};

/** Node has not exited. Times are in milliseconds since the shutdown. */
export type StillAlive = {
  atMs: number;
  holders: Array<Holder>;
  /** Node's own names for all that is active. */
  resources: Array<string>;
};

/** What the module can be made to do. */
export type Task = "fireOldTimers" | "passMinute" | "exit" | {
  prompt: string;
};
