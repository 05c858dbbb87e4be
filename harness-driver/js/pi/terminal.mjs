// Tells the test when Pi's interactive mode has started, taken a key, drawn a frame or begun to quit.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { format } from "node:util";
import { resizeIfPiped } from "../node/piped-terminal.mjs";
import { messageOf, stackOf } from "../node/thrown.mjs";
import { nextTurnOfTheLoop } from "../node/waiting.mjs";
import { around } from "../node/wrap.mjs";

/** @typedef {import("./run.mjs").Run} Run */
/** @typedef {import("./run.mjs").Bindings} Bindings */
/** @typedef {import("./ui.mjs").Context} Context */
/** @typedef {ReturnType<import("@earendil-works/pi-coding-agent").ExtensionRunner["getShortcuts"]>} Shortcuts */

// Kept from the start, since an extension may replace it.
const later = setTimeout;

/** Pi puts a frame off by this long, or by up to the longer time while frames are slow to draw. */
const FRAME_INTERVAL_MS = 16;
const SLOW_FRAME_INTERVAL_MS = 100;
/** The programs that Pi warns about at start-up, each with the names that it may have. */
const HELPERS = { fd: ["fd", "fdfind"], rg: ["rg"] };

/**
 * Resolves after every timer of at most `ms` that is running now. Node fires timers in the order
 * of their deadlines, so this holds however slow the machine is.
 * @param {number} ms
 */
const afterTimers = (ms) => new Promise((resolve) => later(resolve, ms + 2));

export class Terminal {
  #run;
  /** Pi's own context, whose calls are not recorded. @type {Context | undefined} */
  #ui;
  /** Does what Ctrl+D does. @type {(() => void) | undefined} */
  #shutDown;
  /** @type {Promise<unknown> | undefined} */
  #starting;
  /** @type {string[]} */
  #placeholders = [];
  #isFramePending = () => false;
  #bytesRead = 0;
  #frames = 0;
  #toldToQuit = false;
  quitting = false;

  /** @param {Run} run */
  constructor(run) {
    this.#run = run;
    for (const level of /** @type {const} */ (["log", "info", "debug", "warn", "error"])) {
      around(console, level, (_console, write, args) => {
        run.channel.send("console", { text: `${format(...args)}\n` });
        write();
      });
    }
  }

  /** @returns {import("../channel.mjs").Handlers} */
  handlers() {
    return {
      started: async () => void (this.#run.ui.newest > 0 || (await this.#run.untilBlocked(this.#starting))),
      consumed: ({ bytes, escapeMs, duringReply }) => this.#consumed(bytes, escapeMs, duringReply),
      resized: async ({ cols, rows }) => {
        const { stdout } = process;
        resizeIfPiped(cols, rows);
        while (stdout.columns !== cols || stdout.rows !== rows)
          await new Promise((resolve) => stdout.once("resize", resolve));
      },
      frame: async () => {
        await afterTimers(FRAME_INTERVAL_MS);
        if (this.#isFramePending()) await afterTimers(SLOW_FRAME_INTERVAL_MS);
        return this.quitting ? null : this.#markFrame();
      },
      clearEditor: () => this.#ui?.setEditorText(""),
      editor: () => ({ text: this.#ui?.getEditorText(), begun: this.#run.work.begun }),
      quit: () => this.#quit(),
    };
  }

  /**
   * Runs Pi's start-up, at the end of which it accepts Enter.
   * @param {() => Promise<void>} init
   * @param {string} agentDir
   */
  start(init, agentDir) {
    if (this.#starting) return init();
    // Pi's warning about a missing helper would make the screen depend on the machine. An empty
    // file satisfies it, and is gone before any extension or tool could look.
    const [bin, ending] = [join(agentDir, "bin"), process.platform === "win32" ? ".exe" : ""];
    const folders = [bin, ...(process.env.PATH ?? "").split(delimiter)];
    for (const [helper, names] of Object.entries(HELPERS)) {
      if (names.some((name) => folders.some((folder) => existsSync(join(folder, name + ending))))) continue;
      mkdirSync(bin, { recursive: true });
      writeFileSync(join(bin, helper + ending), "");
      this.#placeholders.push(join(bin, helper + ending));
    }
    this.#starting = this.#run.work.track(init);
    return this.#starting;
  }

  /** @param {Bindings} bindings As Pi made them. */
  bind({ uiContext, shutdownHandler }) {
    if (this.#ui || !uiContext) return;
    for (const path of this.#placeholders) rmSync(path);
    this.#ui = { ...uiContext };
    this.#shutDown = shutdownHandler;
    process.stdin.on("data", (chunk) => (this.#bytesRead += Buffer.byteLength(chunk)));
    // Only a component's factory is handed the terminal.
    uiContext.setWidget("pi-harness", (tui) => {
      const { terminal } = tui;
      // A Pi that lacks this member is only waited for longer.
      this.#isFramePending = () => Reflect.get(tui, "renderRequested") !== false;
      const drain = terminal.drainInput.bind(terminal);
      terminal.drainInput = (...args) => this.#onQuit(drain(...args));
      return { render: () => [], invalidate() {} };
    });
    uiContext.setWidget("pi-harness", undefined);
  }

  /**
   * Pi gives each shortcut handler a context of its own, does not wait for it, and only prints its error.
   * @param {Shortcuts} shortcuts
   * @returns {Shortcuts}
   */
  watchShortcuts(shortcuts) {
    const run = this.#run;
    const watched = new Map(shortcuts);
    for (const [key, shortcut] of shortcuts) {
      /** @type {typeof shortcut.handler} */
      const handler = (ctx) => {
        run.ui.watch(ctx.ui);
        return run.work
          .track(() => shortcut.handler(ctx))
          .catch((error) => {
            const { extensionPath } = shortcut;
            run.reportError({
              extensionPath,
              event: `shortcut:${key}`,
              error: messageOf(error),
              stack: stackOf(error),
            });
            throw error;
          });
      };
      watched.set(key, { ...shortcut, handler });
    }
    return watched;
  }

  /**
   * Waits until Pi has acted on everything that the test has sent.
   * @param {number} bytes How much that is.
   * @param {number | null} escapeMs How long Pi holds the last key back, in case it begins a sequence.
   * @param {boolean} duringReply The run goes on, and is not waited for.
   */
  async #consumed(bytes, escapeMs, duringReply) {
    while (this.#bytesRead < bytes) await new Promise((resolve) => process.stdin.once("data", resolve));
    if (escapeMs !== null) await afterTimers(escapeMs);
    await (duringReply ? nextTurnOfTheLoop() : this.#run.settle());
    return { quitting: this.quitting };
  }

  /** Marks the place in the terminal's own stream, since the bridge's pipe could overtake it. */
  #markFrame() {
    process.stdout.write(`\x1b]pi-harness;${++this.#frames}\x07`);
    return this.#frames;
  }

  /** @param {Promise<void>} drained Every way to quit drains the input before it gives up the screen. */
  async #onQuit(drained) {
    this.quitting = true;
    this.#run.channel.send("shutdownRequested", {});
    await drained;
    if (!this.#toldToQuit) this.#markFrame();
  }

  async #quit() {
    if (this.quitting) return;
    this.#toldToQuit = true;
    const run = this.#run;
    // Pi does not exit under a run, and an abort does not end one that is waiting for keys.
    while (!run.session.isIdle) {
      run.abort();
      run.ui.dismiss();
      await Promise.race([run.session.waitForIdle(), run.ui.nextOpened()]);
    }
    this.#shutDown?.();
  }
}
