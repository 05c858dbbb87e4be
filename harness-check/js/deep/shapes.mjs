// Reports what the package looks for in made-up JSON and does not find, so that the next trial can have it.
import { context, report } from "../sightings.mjs";

/** How the harness begins the JSON that it makes up. */
export const MADE_UP_JSON = /^[[{]\t\t/;
/** JavaScript itself asks for these. */
const NO_DATA = /^(then|toJSON|constructor|inspect|nodeType|__\w+)$/;

/** @type {(value: any, text: string, path: string[]) => any} */
function watching(value, text, path) {
  if (typeof value !== "object" || value === null) return value;
  for (const key of Object.keys(value)) value[key] = watching(value[key], text, [...path, key]);
  const note = (/** @type {PropertyKey} */ key) => {
    const name = key === Symbol.iterator ? "0" : key;
    if (typeof name === "string" && !(key in value) && !NO_DATA.test(name) && (!Array.isArray(value) || name === "0"))
      report({ kind: "lacked", text, path: [...path, name] });
  };
  return new Proxy(value, {
    get: (target, key) => note(key) ?? Reflect.get(target, key),
    has: (target, key) => note(key) ?? Reflect.has(target, key),
  });
}

/** @type {(value: any) => any} */
function withoutProxies(value) {
  if (Array.isArray(value)) return value.map(withoutProxies);
  if (typeof value !== "object" || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withoutProxies(field)]));
}

export function watchShapes() {
  let hasWatched = false;
  context.around(JSON, "parse", (_json, parse, [given]) => {
    const text = Buffer.isBuffer(given) ? String(given) : given;
    if (typeof text !== "string" || text[1] !== "\t" || !MADE_UP_JSON.test(text)) return parse();
    hasWatched = true;
    return watching(parse(), text.trim(), []);
  });
  // It refuses a proxy.
  context.around(globalThis, "structuredClone", (_global, clone, args) => {
    try {
      return clone();
    } catch (error) {
      if (!hasWatched) throw error;
      args[0] = withoutProxies(args[0]);
      return clone();
    }
  });
}
