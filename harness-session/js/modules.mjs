// Makes Node evaluate extensions and their dependencies again for each session.

import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { ByStamp } from "./unchanged.mjs";

const require = createRequire(import.meta.url);
const { cache } = require;

/** What follows this in the `type` of an import is the session's number. */
const TAG = "#session-";

const PROOF = new URL("proof/", import.meta.url).href;

const FORGETTING = new Error("the module is being forgotten");

/** @typedef {import("node:module").LoadFnOutput} Loaded */

const decoder = new TextDecoder();

/**
 * Node would decode the bytes for each session, and keep each copy.
 * @param {Loaded} loaded
 */
const asText = (loaded) =>
  ArrayBuffer.isView(loaded.source) ? { ...loaded, source: decoder.decode(loaded.source) } : loaded;

/**
 * Whether Node takes what `require` has loaded for an ES module. With no declared format, that is whatever is not CommonJS.
 * @param {Loaded} loaded
 */
function isEsModule(loaded) {
  if (/^(module|commonjs|json|addon)/.test(loaded.format ?? "")) return String(loaded.format).startsWith("module");
  const source = String(asText(loaded).source ?? "");
  try {
    if (/\b(import|export|await)\b/.test(source)) compileFunction(source.replace(/^#!/, "//"));
    return false;
  } catch {
    return true;
  }
}

/**
 * A module that gives `require` what `import` has evaluated already.
 * @param {string} url
 */
const passingOn = (url) => `import * as all from ${JSON.stringify(url)};
const get = (_, key) => (key === "__esModule" && !(key in all) && "default" in all) || all[key];
const exported = "module.exports" in all ? all["module.exports"] : "default" in all ? new Proxy(all, { get }) : all;
export { exported as "module.exports" };`;

export class Modules {
  #session = 0;
  #own = new Set(Object.keys(cache));
  /** What this session has resolved with `require`. @type {[parent: string, specifier: string][]} */
  #required = [];
  #isForgetting = false;
  /** The chain of imports that Node is linking at this moment. @type {string[]} */
  #linking = [];
  /** @type {ByStamp<Loaded>} */
  #loaded = new ByStamp();
  /** @type {ByStamp<boolean>} */
  #formats = new ByStamp();
  /** Node keeps these under no `type`, for good. @type {Set<string>} */
  #requiredEsModules = new Set();
  /** What this session has loaded under its own `type`. @type {Set<string>} */
  #imported = new Set();
  /** Whether Node looks for a module that is still being linked under no `type`, as some versions do. */
  #sparesAncestors = false;
  /** @type {"proving" | "proved" | "disproved"} */
  #state = "proving";
  #stopHooking;

  /**
   * @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer
   * @param {string[]} ownFolders Whose modules are shared between sessions.
   * @param {(name: string) => void} onBuiltin Called before a built-in module is handed out.
   */
  constructor(layer, ownFolders, onBuiltin) {
    const shared = ownFolders.map((folder) => `${pathToFileURL(folder).href}/`);
    layer.aroundBuiltins((name, get) => {
      if (typeof name === "string") onBuiltin(name);
      return get();
    });
    this.#stopHooking = layer.aroundModules({
      resolve: (specifier, context, next) => {
        if (this.#isForgetting) throw FORGETTING;
        const resolved = next(specifier, context);
        const { url } = resolved;
        if (url.startsWith("node:")) onBuiltin(url);
        if (url.startsWith("node:") || (!url.startsWith(PROOF) && shared.some((folder) => url.startsWith(folder))))
          return resolved;
        if (![...context.conditions].includes("import")) {
          if (context.parentURL?.startsWith("file:")) this.#required.push([context.parentURL, specifier]);
          return resolved;
        }
        this.#linking.length = this.#linking.indexOf(context.parentURL ?? "") + 1;
        const wasRequiredFirst = this.#requiredEsModules.has(url) && !this.#imported.has(url);
        if (wasRequiredFirst || (this.#sparesAncestors && this.#linking.includes(url))) return resolved;
        // Node never forgets an imported module, but it tells them apart by their `type`. The URL
        // stays the same, so V8 reuses what it has compiled.
        const type = `${context.importAttributes?.type ?? ""}${TAG}${this.#session}`;
        return { ...resolved, importAttributes: { ...context.importAttributes, type } };
      },
      load: (url, context, next) => {
        const { type: tagged, ...others } = context.importAttributes ?? {};
        if (!tagged?.includes(TAG)) return this.#noteRequired(url, context, next(url, context));
        if (this.#state === "proving" && this.#linking.includes(url)) throw new Error("it goes round the circle");
        if (this.#linking.push(url) === 1) queueMicrotask(() => this.#linking.splice(0));
        this.#imported.add(url);
        const [type] = tagged.split(TAG);
        const load = () => next(url, { ...context, importAttributes: type ? { ...others, type } : others });
        const isPlain = context.format === "module" && !type && Object.keys(others).length === 0;
        if (!isPlain || !url.startsWith("file:")) return load();
        return { ...this.#loaded.get(fileURLToPath(url), () => asText(load()), url), shortCircuit: true };
      },
    });
  }

  /**
   * @param {string} url
   * @param {import("node:module").LoadHookContext} context
   * @param {Loaded} loaded
   */
  #noteRequired(url, { conditions }, loaded) {
    const isRequired = url.startsWith("file:") && ![...conditions].includes("import");
    if (!isRequired || !this.#formats.get(fileURLToPath(url), () => isEsModule(loaded), url)) return loaded;
    this.#requiredEsModules.add(url);
    return this.#imported.has(url) ? { ...loaded, format: "module", source: passingOn(url) } : loaded;
  }

  /** All this rests on what Node does not document, so it is tried before it is trusted. */
  async prove() {
    for (const sparesAncestors of [false, true]) {
      this.#sparesAncestors = sparesAncestors;
      if ((await this.#isFresh()) && (await this.#isFresh())) {
        this.#state = "proved";
        return;
      }
    }
    this.#state = "disproved";
    this.#stopHooking();
  }

  /** Whether each module of a circle is new, and is evaluated once, however it is reached. */
  async #isFresh() {
    try {
      const { use } = await import(`${PROOF}first.mjs`);
      return [...use(), ++require("./proof/shared.cjs").uses].join() === "1,2,1,2";
    } catch {
      return false;
    } finally {
      this.forget();
    }
  }

  /** @returns {string | null} Why the modules cannot be forgotten. */
  forget() {
    if (this.#state === "disproved") return `Node ${process.versions.node} cannot be made to evaluate modules again`;
    for (const url of this.#requiredEsModules) return `the ES module ${fileURLToPath(url)} was loaded with require`;
    this.#session += 1;
    this.#imported.clear();
    for (const path of Object.keys(cache)) if (!this.#own.has(path)) delete cache[path];
    this.#forgetResolutions();
    return null;
  }

  /**
   * Node also remembers what each folder's `require` led to, and with that takes a module that it has
   * only scanned for exports to be in a circle, and so empty. It drops the entry when the module is gone.
   */
  #forgetResolutions() {
    this.#isForgetting = true;
    for (const [parent, specifier] of this.#required.splice(0)) {
      try {
        createRequire(parent)(specifier);
      } catch {
        // The hook has stopped it from loading again.
      }
    }
    this.#isForgetting = false;
  }
}
