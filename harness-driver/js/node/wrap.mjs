// The one way to wrap a function. It is patched once, however many subscribe to it.

import { syncBuiltinESMExports } from "node:module";

/** @typedef {() => void} Undo */
/** @typedef {(self: any, proceed: () => any, args: any[], isNew: boolean) => unknown} Wrapper */

// Kept from the start, since an extension may replace them.
const { apply, construct } = Reflect;

/** By the function that stands in the original's place. @type {WeakMap<Function, Patch>} */
const patches = new WeakMap();
let areExportsStale = false;

/** The handler of a proxy, which keeps a function's name, its length and what hangs on it. */
class Patch {
  /** Innermost first. It is never changed in place, since a call may be under way. @type {Wrapper[]} */
  wrappers = [];

  /**
   * @param {object} target
   * @param {PropertyKey} name
   */
  constructor(target, name) {
    this.target = target;
    this.name = name;
    this.wasOwn = Object.hasOwn(target, name);
    this.original = /** @type {Function} */ (Reflect.get(target, name));
    this.proxy = new Proxy(this.original, this);
    patches.set(this.proxy, this);
  }

  /** @type {(original: Function, self: unknown, args: any[]) => any} */
  apply(original, self, args) {
    return through(this.wrappers, () => apply(original, self, args), self, args, false)();
  }

  /** @type {(original: Function, args: any[], newTarget: Function) => any} */
  construct(original, args, newTarget) {
    const make = () => construct(original, args, newTarget === this.proxy ? original : newTarget);
    return through(this.wrappers, make, undefined, args, true)();
  }
}

/** @type {(wrappers: Wrapper[], call: () => any, self: unknown, args: any[], isNew: boolean) => () => any} */
const through = (wrappers, call, self, args, isNew) =>
  wrappers.reduce((/** @type {() => any} */ inner, wrapper) => wrapper.bind(undefined, self, inner, args, isNew), call);

/**
 * Has `wrapper` take each call of a method or a class. It may change `args`, and `proceed` makes the call with them.
 * A later wrapper lies outside an earlier one.
 * @template {object} T
 * @param {T} target
 * @param {keyof T & string} name
 * @param {(self: T, proceed: () => any, args: any[], isNew: boolean) => unknown} wrapper
 * @param {[object, string][]} copies Other places that hold the same function.
 * @returns {Undo}
 */
export function around(target, name, wrapper, copies = []) {
  const known = patches.get(/** @type {Function} */ (target[name]));
  const patch = known?.target === target && known.name === name ? known : new Patch(target, name);
  /** @type {(from: Function, to: Function) => void} */
  const swap = (from, to) => {
    for (const [owner, key] of /** @type {[any, string][]} */ ([[target, name], ...copies])) {
      if (owner[key] !== from) continue;
      if (owner === target && to === patch.original && !patch.wasOwn) delete owner[key];
      else Reflect.set(owner, key, to);
      areExportsStale = true;
    }
  };
  swap(patch.original, patch.proxy);
  patch.wrappers = [...patch.wrappers, wrapper];
  return () => {
    patch.wrappers = patch.wrappers.filter((other) => other !== wrapper);
    if (patch.wrappers.length === 0) swap(patch.proxy, patch.original);
  };
}

/** @param {Function} value */
export const isWrapped = (value) => patches.has(value);

/**
 * As `around`, on an object that is no module of Node's. It leaves `updateImports`, which is slow, nothing to do.
 * @type {typeof around}
 */
export const aroundMethod = (target, name, wrapper) => {
  const wereStale = areExportsStale;
  const undo = around(target, name, wrapper);
  areExportsStale = wereStale;
  return undo;
};

/**
 * Has `wrapper` take each reading of a property that has a getter.
 * @param {object} target
 * @param {string} name
 * @param {(self: any, read: () => any) => unknown} wrapper
 * @returns {Undo}
 */
export function aroundGetter(target, name, wrapper) {
  const original = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(target, name));
  const wrapped = { ...original };
  const undo = around(wrapped, "get", wrapper);
  const patched = wrapped.get;
  Object.defineProperty(target, name, wrapped);
  return () => {
    undo();
    if (Object.getOwnPropertyDescriptor(target, name)?.get === patched) Object.defineProperty(target, name, original);
  };
}

/**
 * Puts a value in the place of one that is no function.
 * @param {object} target
 * @param {PropertyKey} name
 * @param {unknown} value
 * @returns {Undo}
 */
export function replace(target, name, value) {
  const [wasOwn, before] = [Object.hasOwn(target, name), Reflect.get(target, name)];
  Reflect.set(target, name, value);
  areExportsStale = true;
  return () => {
    if (wasOwn) Reflect.set(target, name, before);
    else Reflect.deleteProperty(target, name);
    areExportsStale = true;
  };
}

/**
 * @param {Undo[]} undos
 * @returns {Undo}
 */
export const together = (undos) => () => {
  for (const undo of undos.toReversed()) undo();
};

/** Carries the patches so far to the names that modules import from Node. */
export function updateImports() {
  if (areExportsStale) syncBuiltinESMExports();
  areExportsStale = false;
}
