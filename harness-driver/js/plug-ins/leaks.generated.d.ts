// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Something that an extension left running after its shutdown. */
export type Leak = {
  /** `process`, `timer` or `handle`. */
  kind: string;
  /** A command line, or a description such as `an interval of 1000 ms`. */
  what: string;
  /** The file and the line that started it. */
  at?: string | null;
  /** Whether Pi has not shut down yet, so that the extension may still stop it. */
  stillRunning?: boolean;
};

/** The plug-in, which is all settings. */
export type Leaks = {
  /** Whether the process may serve another run, so that what is left has to be stopped. */
  processGoesOn: boolean;
};

/** Something that was still there. */
export type Left = {
  byAnExtension: Leak;
} | {
  running: Array<Leak>;
} | {
  forGood: string;
};

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Leaks;
  command: null;
  fact: Left;
  answer: null;
};
