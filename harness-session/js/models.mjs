// Lets sessions share Pi's model runtime for as long as none could tell.
//
// Building one checks every provider that Pi knows, which is a third of a short session. The kept one
// reads each session's real files through a link, and only the scripted provider is checked again.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";

/** @typedef {import("../../harness-driver/js/pi/bridge.mjs").Pi} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ModelRuntime} Runtime */

/** The public methods that change a runtime. A test compares this list with Pi's declarations. */
const CHANGERS = [
  "dispose",
  "login",
  "logout",
  "refresh",
  "registerNativeProvider",
  "registerProvider",
  "registerVirtualModel",
  "removeRuntimeApiKey",
  "setRuntimeApiKey",
  "unregisterProvider",
  "unregisterVirtualModel",
];

const HAS_LINKS = process.platform !== "win32";

export class Models {
  #pi;
  #link = join(import.meta.dirname, `agent-${randomUUID()}`);
  #linked = false;
  /** @type {{ runtime: Runtime, circumstances: string, changed: boolean } | undefined} */
  #kept;
  /** The providers that the refresh at the start may be narrowed to. @type {string[] | undefined} */
  #stale;
  #starting = false;

  /** @param {Pi} pi */
  constructor(pi) {
    this.#pi = pi;
  }

  /**
   * A runtime that has yet to be refreshed, which Pi does once the extensions have loaded.
   * @param {string} agentDir
   */
  async runtimeFor(agentDir) {
    const providers = this.#linked || !HAS_LINKS ? undefined : plainProviders(agentDir);
    if (!providers) return this.#pi.ModelRuntime.create({ refreshOnCreate: false });
    symlinkSync(agentDir, this.#link);
    this.#linked = true;
    this.#starting = true;
    // A variable can be a provider's key.
    const circumstances = JSON.stringify([providers, { ...process.env, HOME: "", TMPDIR: "", PATH: "" }]);
    const fits = this.#kept?.circumstances === circumstances && !this.#kept.changed;
    this.#stale = fits ? providers : undefined;
    if (!this.#kept || !fits) this.#kept = await this.#create(circumstances);
    else fixCatalogues(this.#kept.runtime, providers);
    return this.#kept.runtime;
  }

  /** Ends the session's use of the runtime. */
  release() {
    if (this.#linked) unlinkSync(this.#link);
    this.#linked = false;
  }

  /** @param {string} circumstances */
  async #create(circumstances) {
    const paths = { authPath: join(this.#link, "auth.json"), modelsPath: join(this.#link, "models.json") };
    const runtime = await this.#pi.ModelRuntime.create({ ...paths, refreshOnCreate: false });
    const kept = { runtime, circumstances, changed: false };
    let refreshing = false;
    for (const name of CHANGERS) {
      const method = Reflect.get(runtime, name);
      if (typeof method !== "function") continue;
      Reflect.set(runtime, name, (/** @type {unknown[]} */ ...args) => {
        kept.changed ||= !refreshing;
        return method.apply(runtime, args);
      });
    }
    const refresh = runtime.refresh;
    runtime.refresh = (options) => {
      if (!this.#starting || kept.changed) return refresh(options);
      this.#starting = false;
      refreshing = true;
      return refresh({ ...options, providers: this.#stale }).finally(() => {
        refreshing = false;
      });
    };
    return kept;
  }
}

/** @type {WeakSet<object>} */
const fixed = new WeakSet();

/**
 * Pi merges each provider's catalogue with its downloads on every read, and offline there are none.
 * @param {Runtime} runtime
 * @param {string[]} changing
 */
function fixCatalogues(runtime, changing) {
  for (const provider of runtime.getProviders().filter((one) => !changing.includes(one.id) && !fixed.has(one))) {
    const models = provider.getModels();
    Reflect.set(provider, "getModels", () => [...models]);
    fixed.add(provider);
  }
}

/**
 * The one provider of a session that brings no credentials or catalogues of its own.
 * @param {string} agentDir
 */
function plainProviders(agentDir) {
  if (["auth.json", "models-store.json"].some((name) => existsSync(join(agentDir, name)))) return undefined;
  const names = Object.keys(JSON.parse(readFileSync(join(agentDir, "models.json"), "utf8")).providers);
  return names.length === 1 ? names : undefined;
}
