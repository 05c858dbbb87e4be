// Refuses what a test passes and nothing would use.
import { HarnessFailure } from "./failure.js";

export const invalid = (cause: string): HarnessFailure => new HarnessFailure("invalid", `invalid: ${cause}`);

export const kindOf = (value: unknown): string => Object.prototype.toString.call(value).slice("[object ".length, -1);

/** Every key of `Options`, so that the compiler keeps the list whole. */
export type KeysOf<Options> = Record<keyof Options, true>;

export function requireObject(given: unknown, what: string): asserts given is object {
  if (kindOf(given) !== "Object") throw invalid(`${what} must be an object, not ${kindOf(given).toLowerCase()}`);
}

/** Refuses anything but an object with some of these keys. */
export function requireKeys<Options>(given: Options, keys: KeysOf<Options>, what: string): void {
  requireObject(given, what);
  const known = Object.keys(keys);
  for (const key of Object.keys(given).filter((key) => !known.includes(key))) {
    const near = known.find((other) => other.toLowerCase() === key.toLowerCase());
    const hint = near ? `did you mean \`${near}\`?` : `expected one of \`${known.join("`, `")}\``;
    throw invalid(`unknown key \`${key}\` in ${what}: ${hint}`);
  }
}

/** Refuses arguments after the last that a function takes. */
export function refuseMore(extra: unknown[], name: string): void {
  if (extra.some((argument) => argument !== undefined)) throw invalid(`\`${name}\` was given too many arguments`);
}
