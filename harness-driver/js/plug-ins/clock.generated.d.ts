// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Moves the clock on. */
export type Advance = {
  ms: number;
  /** Whether a run that a timer starts is waited for before the next timer fires. */
  waitsForRuns: boolean;
};

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: null;
  command: Advance;
  fact: Reading;
  answer: number;
};

/** The module asks for the time, and gives it if it has moved. */
export type Reading = {
  now?: number | null;
};
