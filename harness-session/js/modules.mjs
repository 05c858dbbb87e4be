// Makes Node evaluate extensions and their dependencies again for each session.

import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { types } from "node:util";
import { ByStamp } from "./unchanged.mjs";

const { cache } = createRequire(import.meta.url);

/** What follows this in the `type` of an import is the session's number. */
const TAG = "#session-";

const FORGETTING = new Error("the module is being forgotten");

/** @typedef {import("node:module").LoadFnOutput} Loaded */

const decoder = new TextDecoder();

/**
 * Node would decode the bytes for each session, and keep each copy.
 * @param {Loaded} loaded
 */
const asText = (loaded) =>
  ArrayBuffer.isView(loaded.source) ? { ...loaded, source: decoder.decode(loaded.source) } : loaded;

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

  /**
   * @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer
   * @param {string[]} ownFolders Whose modules are shared between sessions.
   * @param {(name: string) => void} onBuiltin Called before a built-in module is handed out.
   */
  constructor(layer, ownFolders, onBuiltin) {
    const shared = ownFolders.map((folder) => `${pathToFileURL(folder).href}/`);
    layer.aroundModules({
      resolve: (specifier, context, next) => {
        if (this.#isForgetting) throw FORGETTING;
        const resolved = next(specifier, context);
        const { url } = resolved;
        if (url.startsWith("node:")) onBuiltin(url);
        if (url.startsWith("node:") || shared.some((folder) => url.startsWith(folder))) return resolved;
        if (![...context.conditions].includes("import")) {
          if (context.parentURL?.startsWith("file:")) this.#required.push([context.parentURL, specifier]);
          return resolved;
        }
        this.#linking.length = this.#linking.indexOf(context.parentURL ?? "") + 1;
        // Node looks for a module that is still being linked under no `type`, and would else go round a circle for ever.
        if (this.#linking.includes(url)) return resolved;
        // Node never forgets an imported module, but it tells them apart by their `type`. The URL
        // stays the same, so V8 reuses what it has compiled.
        const type = `${context.importAttributes?.type ?? ""}${TAG}${this.#session}`;
        return { ...resolved, importAttributes: { ...context.importAttributes, type } };
      },
      load: (url, context, next) => {
        const { type: tagged, ...others } = context.importAttributes ?? {};
        if (!tagged?.includes(TAG)) return next(url, context);
        if (this.#linking.push(url) === 1) queueMicrotask(() => this.#linking.splice(0));
        const [type] = tagged.split(TAG);
        const load = () => next(url, { ...context, importAttributes: type ? { ...others, type } : others });
        const isPlain = context.format === "module" && !type && Object.keys(others).length === 0;
        if (!isPlain || !url.startsWith("file:")) return load();
        return { ...this.#loaded.get(fileURLToPath(url), () => asText(load()), url), shortCircuit: true };
      },
    });
  }

  /** @returns {string | null} A module that cannot be forgotten. */
  forget() {
    this.#session += 1;
    for (const [path, module] of Object.entries(cache)) {
      if (this.#own.has(path)) continue;
      // `require` of an ES module goes by its bare path.
      if (types.isModuleNamespaceObject(module?.exports)) return `the ES module ${path} was loaded with require`;
      delete cache[path];
    }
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
