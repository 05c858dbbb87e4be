// Measures what the package's components draw, and presses keys in those that wait for the user.
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { context, packageFrames, report, reportMadeUp } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionUIContext} Ui */
/** @typedef {import("@earendil-works/pi-tui").Component} Component */
/** @typedef {import("./probe.generated.js").Press} Press */
/**
 * @typedef {Pick<typeof import("@earendil-works/pi-tui"), "getKeybindings" | "Loader" | "TuiMainScreen"
 *   | "truncateToWidth" | "visibleWidth">} TerminalModules
 */

/** The methods of `ctx.ui` that take a component's factory, with its place among the arguments. */
export const FACTORIES = { setWidget: 1, setHeader: 0, setFooter: 0, setEditorComponent: 0 };
/** What a user would press to get rid of a component. @type {Press[]} */
const CLOSING_KEYS = [
  { name: "escape", data: "\x1b" },
  { name: "enter", data: "\r" },
  { name: "q", data: "q" },
];
/** A menu may come back for as long as something is chosen, so only this many components of a step get its keys. */
const MOST_WITH_KEYS = 3;
/** A component that is to get keys first has this long to load what it shows. */
const LOADING_MS = 15;
/** One with a spinner has this long. A key would cancel its work, and all that follows would never run. */
const SPINNING_MS = 450;

export class Components {
  #tui;
  #crashes;
  /** @type {WeakSet<object>} */
  #watched = new WeakSet();
  /** For each of the next components. @type {Press[][]} */
  #keys = [];
  /** @type {Set<Promise<void>>} */
  #visits = new Set();
  #spinnersStarted = 0;

  /**
   * @param {TerminalModules} tui
   * @param {import("./crashes.mjs").Crashes} crashes
   */
  constructor(tui, crashes) {
    this.#tui = tui;
    this.#crashes = crashes;
    // Whoever drew a line that is too wide, Pi must not die of it before the other widths are tried.
    context.around(tui.TuiMainScreen.prototype, "render", (_screen, render, [width]) =>
      render().map((/** @type {string} */ line) =>
        tui.visibleWidth(line) > width ? tui.truncateToWidth(line, width) : line,
      ),
    );
    context.around(tui.Loader.prototype, "start", (_loader, start) => {
      this.#spinnersStarted++;
      return start();
    });
    const runners = context.pi.ExtensionRunner.prototype;
    for (const [method, noun] of /** @type {const} */ ([
      ["getMessageRenderer", "message"],
      ["getEntryRenderer", "entry"],
    ])) {
      context.around(runners, method, (_runner, get, [type]) =>
        this.#measuring(get(), `the renderer of the ${noun} \`${type}\``, []),
      );
    }
  }

  get #columns() {
    return context.config.mode === "tui" ? process.stdout.columns : context.settings.columns;
  }

  /**
   * Lets the user finish with what is open, and gives the keys for what opens next.
   * @param {Press[]} keys
   */
  async expect(keys) {
    this.#keys = [];
    while (this.#visits.size > 0) await Promise.all(this.#visits);
    this.#keys = Array(MOST_WITH_KEYS).fill(keys);
  }

  /** @param {Ui} ui */
  watch(ui) {
    if (this.#watched.has(ui)) return;
    this.#watched.add(ui);
    for (const [method, at] of Object.entries(FACTORIES)) {
      const real = Reflect.get(ui, method);
      Reflect.set(ui, method, (/** @type {unknown[]} */ ...args) => {
        const what = method === "setWidget" ? `the widget \`${args[0]}\`` : `the component given to \`${method}\``;
        if (typeof args[at] === "function") args[at] = this.#measuring(args[at], what, packageFrames());
        return real(...args);
      });
    }
    const { custom } = ui;
    ui.custom = (factory, options) => {
      const frames = packageFrames();
      return custom(async (tui, theme, keys, done) => {
        let isOpen = true;
        const spinnersBefore = this.#spinnersStarted;
        const made = await factory(tui, theme, keys, (result) => {
          isOpen = false;
          done(result);
        });
        // Pi clips an overlay in every mode.
        const component = this.#measure(made, options?.overlay ? undefined : "the component given to `custom`", frames);
        const patience = this.#spinnersStarted > spinnersBefore ? SPINNING_MS : LOADING_MS;
        const visit = this.#visit(component, () => isOpen, patience).then(() => {
          this.#visits.delete(visit);
          if (!isOpen) return;
          reportMadeUp("interruption", "the closing of a component that no key closed");
          done(/** @type {never} */ (undefined));
        });
        this.#visits.add(visit);
        return component;
      }, options);
    };
  }

  /**
   * @param {Component | undefined} component
   * @param {() => boolean} isOpen
   * @param {number} patience How many milliseconds a user who has keys to press waits first.
   */
  async #visit(component, isOpen, patience) {
    const [keys = [], pressed] = [this.#keys.pop(), /** @type {string[]} */ ([])];
    if (keys.length === 0) await new Promise(setImmediate);
    else for (let waited = 0; waited < patience && isOpen(); waited += LOADING_MS) await sleep(LOADING_MS);
    if (!isOpen() && patience === SPINNING_MS) this.#keys.push(keys);
    for (const { name, data } of [...keys, ...CLOSING_KEYS]) {
      if (!isOpen()) break;
      pressed.push(name);
      try {
        component?.handleInput?.(data);
      } catch (error) {
        this.#crashes.note(error);
      }
      if (isOpen()) component?.render?.(this.#columns);
    }
    if (context.settings.containment && pressed.length > 0) report({ kind: "pressed", keys: pressed });
  }

  /**
   * @param {unknown} factory
   * @param {string} what
   * @param {string[]} frames
   */
  #measuring(factory, what, frames) {
    if (typeof factory !== "function") return factory;
    return (/** @type {unknown[]} */ ...args) => this.#measure(factory(...args), what, frames);
  }

  /**
   * @template {Component | undefined} T
   * @param {T} component
   * @param {string | undefined} what There is none if its width does not matter.
   * @param {string[]} frames
   * @returns {T}
   */
  #measure(component, what, frames) {
    if (typeof component?.render !== "function" || this.#watched.has(component)) return component;
    this.#watched.add(component);
    const real = component.render.bind(component);
    const render = (/** @type {number} */ given) => {
      /** @type {readonly string[]} */
      let lines = [];
      try {
        lines = real(given);
      } catch (error) {
        this.#crashes.note(error);
      }
      const columns = this.#columns;
      for (const line of lines) {
        const width = this.#tui.visibleWidth(line);
        if (what && width > columns)
          report({ kind: "tooWide", what, columns, width, line: stripVTControlCharacters(line), frames });
      }
      return lines;
    };
    // Pi draws at most every few milliseconds, and a scripted turn can be over sooner.
    queueMicrotask(() => render(this.#columns));
    return Reflect.set(component, "render", render)
      ? component
      : Object.create(component, { render: { value: render } });
  }
}
