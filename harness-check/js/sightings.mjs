// Tells the harness what the probe saw, and where in the package it happened.

/** @typedef {import("./probe.generated.js").Messages} Messages */
/** @typedef {import("../../harness-driver/js/plug-ins.mjs").Context<Messages>} Context */
/** @typedef {import("../../harness-driver/js/node/callers.mjs").Frame} Frame */

/** An interval that throws would otherwise never stop reporting. */
const MOST_OF_A_KIND = 500;

// Kept from the start, since it may be replaced.
const { stringify } = JSON;

/** What has been reported in this step, by kind. @type {Map<string, Set<string>>} */
const reported = new Map();

/** A thread has one probe at a time. @type {Context} */
export let context;
/** In a worker, the stack that started it. @type {Frame[]} */
let startedAt = [];
let hasEnded = false;

/** @param {Context | import("../../harness-driver/js/plug-ins.mjs").WorkerContext<Messages>} given */
export function useContext(given) {
  context = /** @type {Context} */ (given);
  startedAt = "startedAt" in given ? given.startedAt : [];
  hasEnded = false;
  beginStep();
}

/** What happens from now on comes of clearing up after the session. */
export function endSession() {
  hasEnded = true;
}

export function beginStep() {
  reported.clear();
}

/** Notes something, and says whether it is new in this step. @type {(kind: string, text: string) => boolean} */
export function isNewInStep(kind, text) {
  const known = reported.get(kind) ?? new Set();
  if (known.has(text) || known.size >= MOST_OF_A_KIND) return false;
  reported.set(kind, known.add(text));
  return true;
}

/**
 * Reports a sighting, unless this step has had it before.
 * @param {import("./probe.generated.js").Sighting} sighting
 */
export function report(sighting) {
  if (hasEnded || !isNewInStep(sighting.kind, stringify(sighting))) return;
  context.report({ sighting });
}

/**
 * Says that the package got something that the real world might never have given it.
 * @param {import("./probe.generated.js").Invention} invention
 * @param {string} what
 */
export function reportMadeUp(invention, what) {
  report({ kind: "madeUp", invention, what });
}

/**
 * Whether a file is the package's, or a dependency's.
 * @param {string | undefined} path
 */
export const isThePackages = (path) => context.slashed(path ?? "").includes(context.settings.modules);

/**
 * Whether it is the package's own.
 * @param {string} path
 */
export function isItsOwn(path) {
  const { modules, name } = context.settings;
  const inside = context
    .slashed(path)
    .replace(/\.pnpm\/[^/]+\/node_modules\//, "")
    .split(`${modules}${name}/`)[1];
  return inside !== undefined && !inside.includes("node_modules/");
}

/**
 * The frames that are in the package or its dependencies, innermost first.
 * @param {Frame[]} frames
 */
export function packageFrames(frames = [...context.callers(), ...startedAt]) {
  return frames.filter(({ file }) => isThePackages(file)).map(({ text }) => text());
}

/**
 * The package's frames, if its own code made the call that is under way, rather than Pi or a dependency.
 * @param {string} [through] A module of Node's that may lie between.
 */
export function directFrames(through) {
  const caller = context.callers(12).find(({ file }) => file !== through);
  return caller && !caller.isAwaiting && isItsOwn(caller.file) ? packageFrames() : [];
}
