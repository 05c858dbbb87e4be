// Describes what was thrown.
import { types } from "node:util";
import { context, isItsOwn, packageFrames } from "./sightings.mjs";

/** JavaScript and Node raise these without going through the global of that name, which code does. */
const RAISED = /** @type {const} */ (["TypeError", "ReferenceError", "RangeError", "SyntaxError"]);

/** @type {WeakSet<object>} */
const madeByCode = new WeakSet();
/** @type {import("@earendil-works/pi-coding-agent").ExtensionContext[]} */
let contexts = [];

export function watchErrors() {
  contexts = [];
  /** @type {(self: unknown, make: () => Error) => Error} */
  const noting = (_self, make) => {
    const error = make();
    madeByCode.add(error);
    return error;
  };
  for (const name of RAISED) context.around(globalThis, name, noting, [[globalThis[name].prototype, "constructor"]]);
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionContext} ctx */
export function rememberContext(ctx) {
  contexts.push(ctx);
}

/**
 * Whether it is the error that our own old contexts give, whatever this Pi's wording.
 * @param {Error} error
 */
function isStale(error) {
  return contexts.some((ctx) => {
    try {
      return !ctx.cwd;
    } catch (stale) {
      return types.isNativeError(stale) && stale.message === error.message;
    }
  });
}

/**
 * @param {unknown} value
 * @returns {import("./probe.generated.js").Thrown}
 */
export function describeThrown(value) {
  if (!types.isNativeError(value) && !(value instanceof Error)) {
    const message = typeof value === "object" && value !== null ? String(Reflect.get(value, "message")) : String(value);
    return { message, isRaised: false, isStale: false, isItsOwn: false, frames: [] };
  }
  const code = Reflect.get(value, "code");
  const frames = context.framesIn(String(value.stack));
  return {
    class: String(value.name),
    message: String(value.message),
    code: typeof code === "string" ? code : undefined,
    isRaised: !madeByCode.has(value) && value.cause === undefined,
    isStale: isStale(value),
    isItsOwn: isItsOwn(frames[0]?.file ?? ""),
    frames: packageFrames(frames),
  };
}
