// Unpacks the record. Each request repeats the conversation, so its large parts are built only when they are read.
import type { ModelRequest, PackedRecord, PackedRequest, RunRecord } from "./protocol.generated.js";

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

export function unpack({ record, requests }: PackedRecord): RunRecord {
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
