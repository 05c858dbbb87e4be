// Tells the harness what the probe saw, and where in the package it happened.
import { openSync, writeSync } from "node:fs";

/** @type {{ mode: string, log: string, modules: string }} `modules` is in the path of every installed file. */
export const settings = JSON.parse(process.env.PI_HARNESS_PROBE ?? "{}");

/** An interval that throws would otherwise fill the disk. */
const MOST_REPORTS = 1000;
// Kept from the start, since they may be replaced.
const write = writeSync;
const { stringify } = JSON;
const log = openSync(settings.log, "a");
/** @type {Set<string>} */
const reported = new Set();

/**
 * Writes one sighting, unless it has been written before.
 * @param {string} kind
 * @param {object} details
 */
export function report(kind, details = {}) {
  const line = stringify({ kind, ...details }, (_key, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  if (reported.has(line) || reported.size >= MOST_REPORTS) return;
  reported.add(line);
  write(log, `${line}\n`);
}

/** The current stack, deep enough to reach the package through a library. */
export function currentStack() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 60;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return String(stack);
}

/**
 * The frames of a stack that are in the package or its dependencies, innermost first.
 * @param {string} stack
 */
export function packageFrames(stack = currentStack()) {
  return stack.split("\n").filter((line) => /^\s+at /.test(line) && line.includes(settings.modules));
}
