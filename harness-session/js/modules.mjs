// Makes Node evaluate extensions and their dependencies again for each session.
import { createRequire, registerHooks } from "node:module";
import { pathToFileURL } from "node:url";
import { types } from "node:util";

const { cache } = createRequire(import.meta.url);

export class Modules {
  #session = 0;
  #own = new Set(Object.keys(cache));

  /**
   * @param {string[]} ownFolders Whose modules are shared between sessions.
   * @param {(name: string) => void} onBuiltin Called before a built-in module is handed out.
   */
  constructor(ownFolders, onBuiltin) {
    const shared = ownFolders.map((folder) => `${pathToFileURL(folder).href}/`);
    registerHooks({
      resolve: (specifier, context, next) => {
        const resolved = next(specifier, context);
        const { url } = resolved;
        if (url.startsWith("node:")) onBuiltin(url);
        const isImport = [...context.conditions].includes("import");
        if (this.#session === 0 || !isImport || !url.startsWith("file:")) return resolved;
        if (shared.some((folder) => url.startsWith(folder))) return resolved;
        // Node never forgets an imported module, but it tells them apart by their whole URL.
        const fresh = new URL(url);
        fresh.searchParams.set("pi-harness-session", String(this.#session));
        return { ...resolved, url: fresh.href };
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
    return null;
  }
}
