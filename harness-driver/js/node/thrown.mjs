// Reads what was thrown, and finds the stacks that Pi drops.

const REMEMBERED = 16;
const isInstance = Function.prototype[Symbol.hasInstance];

/** @type {Error[]} */
const caught = [];

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
export function stackOf(error) {
  const stack = typeof error === "object" && error !== null ? Reflect.get(error, "stack") : undefined;
  return typeof stack === "string" ? stack : undefined;
}

/**
 * Of a failed load or command Pi keeps only the message, but it first asks `error instanceof Error`.
 * That is the one moment at which the error can be seen from outside.
 */
export function rememberCaughtErrors() {
  Object.defineProperty(Error, Symbol.hasInstance, {
    configurable: true,
    writable: true,
    /**
     * @this {Function}
     * @param {any} value
     */
    value(value) {
      const is = isInstance.call(this, value);
      if (is && caught.at(-1) !== value && caught.push(value) > REMEMBERED) caught.shift();
      return is;
    },
  });
}

/**
 * The stack of the error that Pi has just caught, and quotes at the end of `report`.
 * @param {string} report
 */
export function stackBehind(report) {
  const isQuoted = (/** @type {Error} */ { message }) => (message ? report.endsWith(message) : !report);
  return stackOf(caught.findLast(isQuoted));
}

/** An error holds on to the objects on its stack. */
export function forgetCaughtErrors() {
  caught.length = 0;
}
