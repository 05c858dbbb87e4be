// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** The lines of one file that hold code. */
export type Lines = {
  file: string;
  ran: Array<number>;
  missed: Array<number>;
};

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Array<string>;
  command: null;
  fact: Lines;
  answer: null;
};
