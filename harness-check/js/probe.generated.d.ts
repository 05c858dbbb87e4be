// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Some code, by its offsets in what ran. */
export type Block = {
  start: number;
  end: number;
  /** Where its function starts. */
  function: number;
};

/** One of the package's commands. */
export type Command = {
  name: string;
  /** The arguments that it offers. */
  completions: Array<string>;
};

/** What the package is kept from, and what it meets instead. */
export type Containment = {
  /** The folder of the bridge's modules. */
  bridge: string;
  /** The folders that may be written to. */
  writable: Array<string>;
  world: World;
  /** What these programs print, whatever the world. */
  outputs: {
    [key: string]: string;
  };
  /** The probe sets these, since a warm host would otherwise serve only trials with the same ones. */
  variables: {
    [key: string]: string;
  };
  /** The texts of all made-up answers. */
  texts: Array<string>;
  /** The files that were made up. */
  files: Array<string>;
  /** The source files whose lines the harness has already. */
  knownSources: Array<string>;
  /** Whether `HOME` is to be another folder than the one that holds Pi's agent folder. */
  hasOtherHome: boolean;
  isObliging: boolean;
  allowsAddons: boolean;
  /** How long Node may be idle before the user gives up on a tool or a command. */
  patienceMs: number;
};

/** What the package offers the user. */
export type Controls = {
  commands: Array<Command>;
  shortcuts: Array<string>;
  flags: Array<Flag>;
  /** One of each of its providers, as `provider/id`. */
  models: Array<string>;
};

/** A stage of a call at which a tool is drawn. */
export type Drawing = {
  tool: string;
  /** What its renderer is given, in words. */
  given: string;
  input: unknown;
};

/** One of the package's flags. */
export type Flag = {
  name: string;
  takesText: boolean;
};

/** Something that keeps Node alive. */
export type Holder = {
  what: string;
  frames: Array<string>;
  isWork: boolean;
  /** For a one-shot timer that was set before the shutdown. */
  dueAtMs?: number | null;
};

/** The ways in which the check departs from the real world. */
export type Invention = "value" | "refusal" | "interruption" | "noAddon";

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Settings;
  command: Task;
  fact: Seen;
  answer: null;
};

/** A function that the package gave to Pi. */
export type Part = {
  role: Role;
  /** A handler has the name of its event. */
  name: string;
};

/** A key, by its name in a scenario and as a terminal sends it. */
export type Press = {
  name: string;
  data: string;
};

/** What Pi calls a part for. */
export type Role = "tool" | "command" | "shortcut" | "handler" | "completion" | "model";

/** A program whose stand-in never ends by itself. */
export type Running = {
  name: string;
  args: Array<string>;
  isDetached: boolean;
  wasSignalled: boolean;
  frames: Array<string>;
};

/** What the module reports. */
export type Seen = {
  sighting: Sighting;
} | {
  drawing: Drawing | null;
} | {
  renderError: {
    event: string;
    error: string;
    stack?: string | null;
  };
} | {
  stillAlive: StillAlive;
} | {
  spent: string;
};

/** Where things are, and what the package is to meet. */
export type Settings = {
  /** What is in the path of every installed file. */
  modules: string;
  /** The run's folder, where the probe keeps its own files too. */
  folder: string;
  /** The package's name. */
  name: string;
  /** The name of the probe's own tool. */
  bystander: string;
  /** The mode that the package is to see. A warm host has none of its own. */
  mode: string;
  columns: number;
  /** Whether `process.cwd()` gives the package a decoy. */
  isElsewhere: boolean;
  /** It is there when the package's tools and commands are run. */
  containment: Containment | null;
};

/** Something that happened. Whether it is a fault is for the rules to say. */
export type Sighting = {
  kind: "registered";
  part: Part;
} | {
  kind: "ran";
  part: Part;
} | {
  kind: "threw";
  part: Part;
  thrown: Thrown;
} | {
  kind: "uncaught";
  thrown: Thrown;
  timer?: Array<string> | null;
  isHurried: boolean;
} | {
  kind: "unusable";
  tool: string;
  lack: string;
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
  kind: "pressed";
  keys: Array<string>;
} | {
  kind: "exited";
  frames: Array<string>;
} | {
  kind: "slowHandler";
  event: string;
} | {
  kind: "piWarning";
  about: string;
  path: string;
  message: string;
} | {
  kind: "toolsOff";
  names: Array<string>;
  frames: Array<string>;
} | {
  kind: "askedForCwd";
  decoy: string;
  frames: Array<string>;
} | {
  kind: "usedDecoy";
  decoy: string;
  path: string;
  isRepeated: boolean;
} | {
  kind: "compactionAnswer";
  path: string;
  keys: Array<string>;
} | {
  kind: "controls";
  controls: Controls;
} | {
  kind: "offered";
  command: Command;
} | {
  kind: "covered";
  file: string;
  ran: Array<Array<unknown>>;
  missed: Array<Block>;
  lines: Array<Array<unknown>>;
} | {
  kind: "raised";
  thrown: Thrown;
  isInOwnCode: boolean;
  part?: Part | null;
} | {
  kind: "lacked";
  text: string;
  path: Array<string>;
} | {
  kind: "sought";
  path: string;
  isFolder: boolean;
} | {
  kind: "inAgentFolder";
  path: string;
  isTheDefault: boolean;
  frames: Array<string>;
} | {
  kind: "watcherFired";
  path: string;
} | {
  kind: "madeUp";
  what: string;
  invention: Invention;
} | {
  kind: "program";
  name: string;
  standIn: World;
  shell?: string | null;
} | {
  kind: "wroteOutside";
} | {
  kind: "leftRunning";
  program: Running;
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
  kind: "accessed";
  tool: string;
  call: number;
  path: string;
  replaces: boolean;
  frames: Array<string>;
} | {
  kind: "afterAbort";
  tool: string;
  hasEnded: boolean;
  programs: Array<Running>;
} | {
  kind: "stuck";
  part: Part;
};

/** Node has not exited. Times are in milliseconds since the shutdown. */
export type StillAlive = {
  atMs: number;
  holders: Array<Holder>;
  /** Node's own names for all that is active. */
  resources: Array<string>;
};

/** What the module can be made to do. */
export type Task = {
  begin: {
    keys: Array<Press>;
    isImpatient: boolean;
  };
} | "fireTimers" | "fireOldTimers" | "passMinute" | "survey" | {
  draw: {
    [key: string]: unknown;
  };
} | "exit" | {
  prompt: string;
} | {
  complete: string;
} | {
  shortcut: string;
};

/** An exception. */
export type Thrown = {
  /** Its class. A value that is no error has none. */
  class?: string | null;
  message: string;
  /** Node's code for it. */
  code?: string | null;
  /** Whether JavaScript or Node raised it, rather than code that called the class. */
  isRaised: boolean;
  /** Whether it is the error that a context gives once its session has ended. */
  isStale: boolean;
  /** Whether its stack begins in the package's own code. */
  isItsOwn: boolean;
  frames: Array<string>;
};

/** How the programs and the servers that the package calls behave. */
export type World = "absent" | "failing" | "working" | "slow";
