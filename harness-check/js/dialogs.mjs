// Finds dialogs that start-up waits for. Pi reads no RPC input until it has started, so each is held
// back: if Pi starts all the same, nothing was waiting for it.
import { packageFrames, report } from "./sightings.mjs";

/** How long a start-up that something else keeps alive may stand still behind a dialog. */
const PATIENCE_MS = 3000;

export class StartupDialogs {
  #started = false;
  /** @type {{ open: () => void, decline: () => void }[]} */
  #held = [];
  /** @type {NodeJS.Timeout | undefined} */
  #patience;

  constructor() {
    process.on("beforeExit", () => this.#giveUp());
  }

  /** @param {import("@earendil-works/pi-coding-agent").ExtensionUIContext} ui */
  watch(ui) {
    if (this.#started) return;
    for (const method of ["confirm", "select", "input", "editor"]) {
      const real = Reflect.get(ui, method);
      Reflect.set(ui, method, (/** @type {unknown[]} */ ...args) => {
        if (this.#started) return real(...args);
        const frames = packageFrames();
        clearTimeout(this.#patience);
        this.#patience = setTimeout(() => this.#giveUp(), PATIENCE_MS).unref();
        return new Promise((resolve) => {
          const decline = () => {
            report({ kind: "startupDialog", method, title: String(args[0]), frames });
            resolve(method === "confirm" ? false : undefined);
          };
          this.#held.push({ open: () => resolve(real(...args)), decline });
        });
      });
    }
  }

  /** Pi has started. */
  release() {
    this.#started = true;
    for (const dialog of this.#held.splice(0)) dialog.open();
  }

  /** Declines the last dialog only: start-up went on past the earlier ones. */
  #giveUp() {
    const dialog = this.#held.pop();
    if (!dialog) return;
    dialog.decline();
    this.#patience?.refresh();
    // Another turn of the event loop, so that Node tells us again if start-up is still stuck.
    setImmediate(() => {});
  }
}
