// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Moves the clock on. */
export type Advance = {
  ms: number;
  waitsFor: Awaited;
};

/** What has to come to rest before each timer fires, besides the files and requests under way. */
export type Awaited = "nothing" | "tools" | "runs";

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
