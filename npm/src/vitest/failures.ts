// Makes a failed test's errors read well. Vitest has turned them into plain data by now.
import { stripVTControlCharacters } from "node:util";
import type { Witness } from "../witnesses.js";

export interface ShownError {
  name?: string;
  message?: string;
  stack?: string;
  diff?: string;
  error?: ShownError;
  suppressed?: ShownError;
}

/** `await using` wraps the test's own error with that of the clean-up. This gives them in the order that they happened. */
export function unwrapped(error: ShownError): ShownError[] {
  const isWrapper = error.name === "SuppressedError" && "suppressed" in error && "error" in error;
  return isWrapper ? [error.suppressed, error.error].flatMap((inner) => unwrapped(asError(inner))) : [error];
}

const asError = (thrown: unknown): ShownError =>
  typeof thrown === "object" && thrown !== null ? thrown : { name: "Error", message: String(thrown) };

/** Shows what Pi did below an error, and below its diff if it has one. */
export function addContext(error: ShownError, used: Witness[]): void {
  const contexts = used.map((witness) => witness.context().replace(/^/gm, "   ")).filter((text) => text.trim());
  // Our own failures have it already.
  const missing = contexts.filter((text) => !error.message?.includes(text.trimStart().split("\n")[0] ?? ""));
  if (missing.length === 0) return;
  const heading = (index: number) => (missing.length > 1 ? `In session ${index + 1} of Pi:` : "In Pi:");
  const added = missing.map((text, index) => `\n\n${heading(index)}\n${text}`).join("");
  if (error.diff) error.diff += added;
  else error.message += added;
}

export const asText = ({ name, message, diff }: ShownError): string =>
  stripVTControlCharacters([`${name}: ${message}`, diff ?? []].flat().join("\n\n"));
