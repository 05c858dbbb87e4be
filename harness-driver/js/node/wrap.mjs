// Wraps methods.

/**
 * Replaces a method with `wrapper`, which gets a function that makes the original call.
 * @template {object} T
 * @param {T} target
 * @param {keyof T & string} name
 * @param {(self: T, proceed: () => any, args: any[]) => unknown} wrapper
 */
export function around(target, name, wrapper) {
  const original = /** @type {Function} */ (target[name]);
  /** @this {T} */
  function wrapped(/** @type {any[]} */ ...args) {
    return wrapper(this, () => original.apply(this, args), args);
  }
  // `promisify` reads its instructions from symbols.
  for (const key of Object.getOwnPropertySymbols(original)) Reflect.set(wrapped, key, Reflect.get(original, key));
  Reflect.set(target, name, wrapped);
}
