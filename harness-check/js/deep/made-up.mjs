// Has made-up values hold whatever the package looks for in them. An error that stays even so is not their doing.
import { context, directFrames } from "../sightings.mjs";
import { MADE_UP_JSON } from "./shapes.mjs";

const MARK = "made-up";
/** What a program prints, if it would have printed nothing. */
export const OBLIGING_TEXT = `${MARK}\n`;
/** A value for one of these would send the code another way, or is JavaScript's own business. */
const LEFT_OUT = /^(then|toJSON|error|errors|err)$/;

/** It can be called, indexed, iterated and turned into text or a number. @type {any} */
const anything = new Proxy(() => {}, {
  apply: () => anything,
  get: (_target, key) => {
    if (key === Symbol.toPrimitive) return (/** @type {string} */ hint) => (hint === "number" ? 1 : MARK);
    return key === "length" ? 1 : inPlaceOf(key);
  },
});

/** @param {PropertyKey} key A property that is missing. */
function inPlaceOf(key) {
  if (key === Symbol.iterator) return () => Array(10).fill(anything).values();
  return typeof key === "string" && !LEFT_OUT.test(key) ? anything : undefined;
}

/** @type {(value: any) => any} */
function obliging(value) {
  if (typeof value !== "object" || value === null) return value;
  return new Proxy(value, {
    get(target, key, self) {
      const found = Reflect.get(target, key, self);
      if (found === undefined) return inPlaceOf(key);
      if (!Array.isArray(target) || typeof found !== "function") return obliging(found);
      if (key === Symbol.iterator && target.length < 10) return () => padded(self);
      // What a list gives is made up too.
      return (/** @type {unknown[]} */ ...args) => obliging(found.apply(self, args)) ?? anything;
    },
  });
}

/** A list may be taken apart into more names than it has items. @param {any[]} list */
function* padded(list) {
  for (let index = 0; index < 10; index++) yield list[index];
}

/**
 * @param {string[]} texts Those of all made-up answers.
 * @returns {() => void} Undoes what the layer does not.
 */
export function oblige(texts) {
  /** @type {(text: unknown) => boolean} */
  const isMadeUp = (text) =>
    typeof text === "string" &&
    text.length > 0 &&
    text.length < 10_000 &&
    (text.includes(MARK) || text.includes("\t\t", 1) || texts.some((whole) => whole.includes(text)));
  let isAsking = false;
  const isThePackages = (/** @type {unknown} */ text) => {
    if (isAsking || !isMadeUp(text)) return false;
    isAsking = true;
    const isDirect = directFrames().length > 0;
    isAsking = false;
    return isDirect;
  };
  const match = () => obliging(Object.assign(Array(10).fill(MARK), { index: 0 }));
  context.around(JSON, "parse", (_json, parse, [given]) => {
    const text = String(given);
    if (MADE_UP_JSON.test(text)) return obliging(parse());
    try {
      return parse();
    } catch (error) {
      if (isMadeUp(text)) return anything;
      throw error;
    }
  });
  context.around(
    /** @type {any} */ (String.prototype),
    "match",
    (text, find) => find() ?? (isThePackages(text) ? match() : null),
  );
  context.around(/** @type {any} */ (String.prototype), "split", (text, split) =>
    isThePackages(text) ? obliging(split()) : split(),
  );
  // These call `exec` too, and their answer is no value that could be missing.
  let isTesting = false;
  for (const name of /** @type {any[]} */ (["test", Symbol.replace, Symbol.search])) {
    context.around(RegExp.prototype, name, (_pattern, proceed) => {
      const was = isTesting;
      isTesting = true;
      try {
        return proceed();
      } finally {
        isTesting = was;
      }
    });
  }
  context.around(RegExp.prototype, "exec", (pattern, exec, [text]) => {
    // A loop over all matches has to end.
    const isOnce = !pattern.global && !pattern.sticky && !isTesting;
    return exec() ?? (isOnce && isThePackages(text) ? match() : null);
  });
  const ofText = new Proxy(
    {},
    {
      get: (plain, key, text) =>
        Reflect.get(plain, key, text) ?? (typeof key === "string" && isThePackages(text) ? inPlaceOf(key) : undefined),
    },
  );
  Object.setPrototypeOf(String.prototype, ofText);
  return () => Object.setPrototypeOf(String.prototype, Object.prototype);
}
