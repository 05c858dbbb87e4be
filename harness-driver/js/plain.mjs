// Turns whatever an extension handed over into JSON.

// Kept from the start, since an extension may replace it.
const { stringify } = JSON;

/** @param {unknown} value */
export function serialise(value) {
  try {
    return stringify(value);
  } catch {
    return stringify(plain(value));
  }
}

/** What an extension hands over may lead to a whole session, in which each object can be reached in many ways. */
const MOST_REPEATS = 10_000;

/**
 * A copy that JSON can hold, whatever an extension handed over.
 * @param {unknown} root
 */
export function plain(root) {
  const seen = new WeakSet();
  let repeats = 0;

  /** @type {(read: () => unknown, above: unknown[]) => unknown} */
  function copy(read, above) {
    try {
      const value = read();
      if (typeof value === "function") return "[function]";
      if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
      if (typeof value !== "object" || value === null) return value;
      if (value instanceof Date) return value.toJSON();
      if (value instanceof AbortSignal) return "[signal]";
      if (above.includes(value)) return "[circular]";
      if (above.length > 32) return "[too deep]";
      if (seen.has(value) && ++repeats > MOST_REPEATS) return "[repeated]";
      seen.add(value);
      const path = [...above, value];
      if (Array.isArray(value)) return value.map((item) => copy(() => item, path));
      return Object.fromEntries(Object.keys(value).map((key) => [key, copy(() => Reflect.get(value, key), path)]));
    } catch {
      // A stale `ctx` throws when it is read.
      return "[unreadable]";
    }
  }

  return copy(() => root, []);
}
