// Turns what a test wrote into JSON. JSON alone would drop parts of it, and a pattern would then match anything.
import { fileURLToPath } from "node:url";
import { HarnessFailure } from "./failure.js";
import { kindOf } from "./options.js";
import { asKeys } from "./playbook.js";
import { PARTS } from "./scenario.generated.js";

/** `keys` are a scenario's, `names` are the test's own for such keys, and `data` is whatever a tool or Pi takes. */
export type Part = "keys" | "names" | "pattern" | "data";

export type TestFunction = (...args: unknown[]) => unknown;

/** Gives a function its number. What it returns is a part of this kind. */
export type Register = (testFunction: TestFunction, returns: Part) => number;

const MAX_DEPTH = 64;

function partBelow(part: Part, key: string): Part {
  if (part !== "keys") return part === "names" ? "keys" : part;
  return (["pattern", "names", "data"] as const).find((name) => PARTS[name].includes(key)) ?? "keys";
}

/** Why no part of the record could be compared with `value`, if none could. */
function unfitForPattern(value: unknown): string | undefined {
  if (value === undefined) return "undefined would match anything: write null for a value that is absent";
  if (typeof value === "number" && !Number.isFinite(value)) return `the record never holds ${value}`;
  const kind = kindOf(value);
  if (kind === "RegExp")
    return `write a regular expression as { $matches: ${JSON.stringify((value as RegExp).source)} }`;
  if (kind === "Object" && "asymmetricMatch" in (value as object))
    return "a test runner's matcher works only in its own `expect`";
  return ["Object", "Array", "String", "Number", "Boolean", "Null"].includes(kind)
    ? undefined
    : `a pattern cannot hold a ${kind}`;
}

export function encode(root: unknown, rootPart: Part, rootPath: string, register: Register): unknown {
  const refuse = (cause: string, path: string) => new HarnessFailure("invalid", `invalid: ${cause}\n--> ${path}`);

  function walk(given: unknown, part: Part, path: string, depth: number): unknown {
    const unfit = part === "pattern" && unfitForPattern(given);
    if (unfit) throw refuse(unfit, path);
    if (depth > MAX_DEPTH) throw refuse("this is nested too deeply, or holds itself", path.slice(0, 200));
    // The engine refuses one that stands where nothing would call it.
    if (typeof given === "function") return { $piHarnessFunction: register(given as TestFunction, part) };
    if (typeof given === "symbol" || (typeof given === "number" && !Number.isFinite(given)))
      throw refuse(`JSON cannot carry ${String(given)}`, path);
    if (typeof given === "bigint") return String(given);
    if (typeof given !== "object" || given === null) return given;
    if (given instanceof URL && given.protocol === "file:") return fileURLToPath(given);
    if (Array.isArray(given))
      return Array.from(given, (item, index) => walk(item, part, `${path}[${index}]`, depth + 1));
    if ("toJSON" in given && typeof given.toJSON === "function") return given.toJSON();
    if (kindOf(given) !== "Object") throw refuse(`expected a plain object, not a ${kindOf(given)}`, path);
    const fields = Object.entries(part === "keys" ? asKeys(given) : given).map(([key, value]) => {
      if (part !== "pattern" && value === undefined) return [key, value];
      return [key, walk(value, partBelow(part, key), `${path}.${key}`, depth + 1)];
    });
    return Object.fromEntries(fields);
  }

  return walk(root, rootPart, rootPath, 0);
}

/** For a value in which no function could be called. */
export function encodeData(root: unknown, path: string): unknown {
  return encode(root, "data", path, () => {
    throw new HarnessFailure(
      "invalid",
      `invalid: a function cannot stand here, and would never be called\n--> ${path}`,
    );
  });
}
