// Generated from Rust's types. To change it, change those and run `UPDATE_GENERATED=1 cargo xtask test`.

/** What the module is told. */
export type Bounds = {
  ownPorts: Array<number>;
  largestBody: number;
};

/** What is to become of a request. */
export type Handling = {
  /** Its place in the record. */
  index: number;
  /** With none, it goes to the server that it was meant for. */
  response: Response | null;
};

/** A way for a request to fail. */
export type HttpFault = "refused" | "cut" | "stall";

/** The table from which the types of a plug-in's module are generated. */
export type Messages = {
  settings: Bounds;
  command: null;
  fact: Traffic;
  answer: Handling;
};

/** What a connection asks for. */
export type RequestKind = "plain" | "upgrade" | "tunnel" | "other";

/** What the module is to send. */
export type Response = {
  /** There is none if the request fails before it has an answer. */
  status: number | null;
  headers: {
    [key: string]: string;
  };
  chunks: Array<string>;
  delayMs: number;
  fault: HttpFault | null;
};

/** What the module sees. */
export type Traffic = {
  request: {
    kind: RequestKind;
    method: string;
    url: string;
    headers: {
      [key: string]: string;
    };
    /** In base64. It is empty if it is too large. */
    body: string;
    size: number;
    isLoopback: boolean;
  };
} | {
  answered: {
    index: number;
    status: number;
  };
};
