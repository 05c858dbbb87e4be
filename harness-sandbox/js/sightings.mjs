// Tells the harness what the probe saw, and where in the package it happened.

import fs from "node:fs";
import { dirname } from "node:path";

/** @typedef {import("./probe.generated.js").Messages} Messages */
/** @typedef {import("../../harness-driver/js/plug-ins.mjs").Context<Messages>} Context */

/** An interval that throws would otherwise never stop reporting. */
const MOST_SIGHTINGS = 1000;

/** Enough to reach the package through a library. */
const STACK_FRAMES = 60;

// Kept from the start, since they may be replaced.
const { stringify } = JSON;
const { readFileSync } = fs;

/** The folder of all our own scripts. */
const EMBEDDED = `${dirname(import.meta.dirname)}/`;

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

/**
 * The line of source at a frame.
 * @param {string | undefined} frame
 */
export function sourceAt(frame) {
  const [, file, line] = /(\/[^(]*):(\d+):\d+\)?$/.exec(frame?.replace("file://", "") ?? "") ?? [];
  try {
    return readFileSync(decodeURI(String(file)), "utf8").split("\n")[Number(line) - 1] ?? "";
  } catch {
    return "";
  }
}

/**
 * The package's frames, if its own code made the call that is under way, rather than Pi or a dependency.
 * @param {RegExp} [through] The modules of Node's that may lie between.
 */
export function directFrames(through = /$^/) {
  const stack = currentStack();
  const frames = stack.split("\n").filter((line) => /:\d+:\d+\)?$/.test(line));
  const caller = frames.find((line) => !line.includes(EMBEDDED) && !through.test(line)) ?? "";
  const inside = caller
    .replace(/\.pnpm\/[^/]+\/node_modules\//, "")
    .split(`${context.settings.modules}${context.settings.name}/`)[1];
  return inside === undefined || inside.includes("node_modules/") ? [] : packageFrames(stack);
}

/**
 * Says that the package got something that the real world might never have given it.
 * @param {string} what
 */
export function reportMadeUp(what) {
  report({ kind: "madeUp", what });
}
