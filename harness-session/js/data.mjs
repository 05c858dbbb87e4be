// Undoes edits to the plain data that Pi shares between sessions, such as its models and its tools' schemas.

// Kept from the start, since they are among the things that may be changed.
const { is, isFrozen, keys: keysOf, getPrototypeOf, values: valuesOf } = Object;
const PLAIN = [Object.prototype, Array.prototype];

export class SharedData {
  /** @type {{ target: any, keys: string[], values: unknown[] }[]} */
  #snapshots = [];
  /** @type {Set<object>} */
  #watched = new Set();

  /** @param {any} target Is watched with all the plain objects and lists in it. */
  watch(target) {
    if (typeof target !== "object" || target === null || this.#watched.has(target)) return;
    if (!PLAIN.includes(getPrototypeOf(target))) return;
    this.#watched.add(target);
    const values = valuesOf(target);
    if (!isFrozen(target)) this.#snapshots.push({ target, keys: keysOf(target), values });
    for (const value of values) this.watch(value);
  }

  /** @returns {string | null} An edit that cannot be undone. */
  restore() {
    for (const { target, keys, values } of this.#snapshots) {
      if (holds(target, keys, values)) continue;
      if (!Object.isExtensible(target)) return "one of Pi's shared objects was frozen";
      if (Array.isArray(target)) target.length = 0;
      for (const key of keysOf(target)) delete target[key];
      for (const [index, key] of keys.entries()) target[key] = values[index];
    }
    return null;
  }
}

/**
 * @param {any} target
 * @param {string[]} keys
 * @param {unknown[]} values
 */
function holds(target, keys, values) {
  let index = 0;
  if (Array.isArray(target)) {
    for (; index < target.length; index++) if (!is(target[index], values[index])) return false;
  } else {
    for (const key in target) if (key !== keys[index] || !is(target[key], values[index++])) return false;
  }
  return index === values.length;
}
