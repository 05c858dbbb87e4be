// Tells the harness what the probe saw, and where in the package it happened.

/** @typedef {import("./probe.generated.js").Messages} Messages */
/** @typedef {import("../../harness-driver/js/plug-ins.mjs").Context<Messages>} Context */

/** An interval that throws would otherwise never stop reporting. */
const MOST_SIGHTINGS = 1000;

/** Enough to reach the package through a library. */
const STACK_FRAMES = 60;

// Kept from the start, since it may be replaced.
const { stringify } = JSON;

/** @type {Set<string>} */
const reported = new Set();

/** A probe has its process to itself. @type {Context} */
export let context;

/** @param {Context} given */
export function useContext(given) {
  context = given;
}

/**
 * Reports a sighting, unless it has been reported before.
 * @param {import("./probe.generated.js").Sighting} sighting
 */
export function report(sighting) {
  const text = stringify(sighting);
  if (reported.has(text) || reported.size >= MOST_SIGHTINGS) return;
  reported.add(text);
  context.report({ sighting });
}

function currentStack() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = STACK_FRAMES;
  const { stack } = new Error();
  Error.stackTraceLimit = limit;
  return String(stack);
}

/**
 * The frames of a stack that are in the package or its dependencies, innermost first.
 * @param {string} stack
 */
export function packageFrames(stack = currentStack()) {
  return stack.split("\n").filter((line) => /^\s+at /.test(line) && line.includes(context.settings.modules));
}
