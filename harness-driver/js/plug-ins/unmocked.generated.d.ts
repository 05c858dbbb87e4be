// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** Something that an extension did. */
export type Glimpse = {
  request: {
    method: string;
    url: string;
  };
} | {
  program: {
    file: string;
    args: Array<string>;
    cwd: string;
  };
};

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Watched;
  command: null;
  fact: Glimpse;
  answer: null;
};

/** Which requests the module reports. */
export type Watched = {
  /** With `mockHttp`, which records them itself, there are none. */
  hasRequests: boolean;
  /** The ports of the test's own servers. */
  ownPorts: Array<number>;
  /** Whether Pi asks a real model, whose requests are not the extensions'. */
  isLive: boolean;
};
