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

/**
 * A copy that JSON can hold, whatever an extension handed over.
 * @param {unknown} value
 * @param {unknown[]} above
 * @returns {unknown}
 */
export function plain(value, above = []) {
  if (typeof value === "function") return "[function]";
  if (typeof value === "bigint") return value.toString();
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof AbortSignal) return "[signal]";
  if (above.includes(value)) return "[circular]";
  if (above.length > 32) return "[too deep]";
  const path = [...above, value];
  if (Array.isArray(value)) return value.map((item) => plain(item, path));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item, path)]));
}
