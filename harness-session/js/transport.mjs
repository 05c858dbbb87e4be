// Gives a session the `fetch` that Pi's command line installs: that of Pi's own undici, with Pi's dispatcher.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

/** What an extension would replace in order to watch or redirect requests. */
const PARTS = ["fetch", Symbol.for("undici.globalDispatcher.1"), Symbol.for("undici.globalDispatcher.2")];
const PROXY_VARIABLE = /^https?_proxy$/i;

const present = () => PARTS.map((key) => Reflect.get(globalThis, key));

export class Transport {
  #configure;
  #asInstalled = present();
  #hasProxy = false;

  /** @param {(idleTimeoutMs?: number) => void} configure */
  constructor(configure) {
    this.#configure = configure;
  }

  /**
   * Pi's SDK does not export the function that does this. One of the chunks that it has loaded does, for the command line.
   * @param {string} sdkPath
   */
  static async of(sdkPath) {
    for (const [, chunk = ""] of readFileSync(sdkPath, "utf8").matchAll(/(?:from|import) ?"(\.\/[^"]+)"/g)) {
      const { configureHttpDispatcher } = await import(new URL(chunk, pathToFileURL(sdkPath)).href);
      if (configureHttpDispatcher) return new Transport(configureHttpDispatcher);
    }
    return undefined;
  }

  /** As the command line does before it loads the extensions. */
  install() {
    this.#configure();
    this.#asInstalled = present();
  }

  /**
   * As it does once they are loaded. That drops a dispatcher of theirs, and keeps a `fetch`.
   * @param {import("@earendil-works/pi-coding-agent").SettingsManager} settings
   */
  applySettings(settings) {
    const proxy = settings.getGlobalSettings().httpProxy?.trim();
    for (const name of proxy ? ["HTTP_PROXY", "HTTPS_PROXY"] : []) process.env[name] ??= proxy;
    this.#configure(settings.getHttpIdleTimeoutMs());
    this.#asInstalled = [this.#asInstalled[0], ...present().slice(1)];
    this.#hasProxy = Object.keys(process.env).some((name) => PROXY_VARIABLE.test(name));
  }

  /** Whether a request would go anywhere but straight to its server. */
  get isChanged() {
    return this.#hasProxy || present().some((part, index) => part !== this.#asInstalled[index]);
  }
}
