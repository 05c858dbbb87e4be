// Unpacks the record. Each request repeats the conversation, so its large parts are built only when they are read.
import type * as Sent from "./protocol.generated.js";
import type { ModelRequest, PackedRecord, PackedRequest } from "./protocol.generated.js";

/** One tool call and its result. The type of its `details` is taken on trust. */
export type ToolCall<Details = unknown> = Omit<Sent.ToolCall, "details"> & { details: Details };

/** What happened in a run, to the parent agent. */
export type RunRecord<Details = unknown, ScreenText = string | undefined> = Omit<
  Sent.RunRecord,
  "toolCalls" | "nestedCalls" | "screen"
> & {
  /** The model's tool calls with their results, in call order. */
  toolCalls: ToolCall<Details>[];
  /** The calls that a tool or codemode made, in call order. */
  nestedCalls: ToolCall<Details>[];
  /** The terminal's text, which only `tui` mode has. */
  screen: ScreenText;
};

const { parse } = JSON;

function lazily<Key extends keyof ModelRequest>(request: object, key: Key, build: () => ModelRequest[Key]): void {
  const keep = (value: unknown) => {
    Object.defineProperty(request, key, { value, writable: true, enumerable: true, configurable: true });
    return value;
  };
  Object.defineProperty(request, key, { get: () => keep(build()), set: keep, enumerable: true, configurable: true });
}

function messagesOf(requests: PackedRequest[]): ModelRequest["messages"] {
  const all: ModelRequest["messages"] = [];
  for (const { keptMessages, messages } of requests) {
    all.length = keptMessages;
    for (const message of messages) all.push(message);
  }
  return all;
}

function bodyOf(requests: PackedRequest[]): string {
  const all: string[] = [];
  for (const { firstPieces, lastPieces, pieces } of requests) {
    const end = all.slice(all.length - lastPieces);
    all.length = firstPieces;
    for (const piece of pieces.concat(end)) all.push(piece);
  }
  return all.join("");
}

export function unpack({ record, requests }: PackedRecord): Sent.RunRecord {
  let system = "";
  record.requests = requests.map((packed, index) => {
    system = packed.system ?? system;
    const request = { system, tools: packed.tools };
    const soFar = () => requests.slice(0, index + 1);
    lazily(request, "messages", () => messagesOf(soFar()));
    lazily(request, "text", () =>
      messagesOf(soFar())
        .map(({ text }) => text)
        .join("\n"),
    );
    lazily(request, "payload", () => parse(bodyOf(soFar())));
    // Node would print the parts that are not built yet as `[Getter/Setter]`.
    Object.defineProperty(request, Symbol.for("nodejs.util.inspect.custom"), { value: () => ({ ...request }) });
    return Object.assign(request, { model: packed.model, headers: packed.headers }) as ModelRequest;
  });
  return record;
}
