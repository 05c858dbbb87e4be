// The one place that wraps the loading of modules, by Node and by Pi's compiler.

import module from "node:module";
import vm from "node:vm";
import { around, together } from "./wrap.mjs";

// Kept from the start, so that our hooks are not taken for an extension's. Bun has none.
const { registerHooks } = module;

/**
 * Takes each `import` and `require` that Node carries out. Node itself chains the subscribers.
 * @param {import("node:module").RegisterHooksOptions} hooks
 */
export function aroundModules(hooks) {
  const registered = registerHooks(hooks);
  return () => registered.deregister();
}

/**
 * Takes each script that is evaluated as Pi's compiler, jiti, evaluates a module.
 * @param {(script: { code: string, file: string | undefined }, proceed: () => any) => unknown} subscriber
 */
export const aroundCompiled = (subscriber) =>
  around(vm, "runInThisContext", (_vm, run, [code, options]) =>
    subscriber({ code: String(code), file: options?.filename }, run),
  );

/**
 * Takes `process.getBuiltinModule`, which goes past the hooks of `aroundModules`.
 * @param {(name: string, proceed: () => any) => unknown} subscriber
 */
export const aroundBuiltins = (subscriber) =>
  around(process, "getBuiltinModule", (_process, get, [name]) => subscriber(name, get));

/**
 * Takes each hook on the loading of modules that others set.
 * @param {(name: string, proceed: () => any) => unknown} subscriber
 */
export const aroundHooks = (subscriber) =>
  together(
    /** @type {const} */ (["register", "registerHooks"])
      .filter((name) => name in module)
      .map((name) => around(module, name, (_module, register) => subscriber(name, register))),
  );
