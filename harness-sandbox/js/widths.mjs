// Measures what the package's components draw in Pi's terminal interface.
import { stripVTControlCharacters } from "node:util";
import { packageFrames, report } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionUIContext} Ui */
/** @typedef {import("@earendil-works/pi-tui").Component} Component */
/**
 * @typedef {Pick<typeof import("@earendil-works/pi-tui"), "TuiMainScreen" | "truncateToWidth" | "visibleWidth">
 *   & Pick<typeof import("@earendil-works/pi-coding-agent"), "ExtensionRunner">} Pi
 */

/** The methods of `ctx.ui` that take a component's factory, with its place among the arguments. */
const FACTORIES = { setWidget: 1, setHeader: 0, setFooter: 0, setEditorComponent: 0 };
/** What a user would press to get rid of a component: Escape, Enter, q. */
const CLOSING_KEYS = ["\x1b", "\r", "q"];

export class Widths {
  #pi;
  #crashes;
  /** @type {WeakSet<object>} */
  #watched = new WeakSet();

  /**
   * @param {Pi} pi
   * @param {import("./crashes.mjs").Crashes} crashes
   */
  constructor(pi, crashes) {
    this.#pi = pi;
    this.#crashes = crashes;
    // Whoever drew a line that is too wide, Pi must not die of it before the other widths are tried.
    const screen = pi.TuiMainScreen.prototype;
    screen.render = new Proxy(screen.render, {
      apply: (render, self, [width]) => {
        /** @type {string[]} */
        const lines = Reflect.apply(render, self, [width]);
        return lines.map((line) => (pi.visibleWidth(line) > width ? pi.truncateToWidth(line, width) : line));
      },
    });
    const runner = pi.ExtensionRunner.prototype;
    for (const [method, noun] of /** @type {const} */ ([
      ["getMessageRenderer", "message"],
      ["getEntryRenderer", "entry"],
    ])) {
      Reflect.set(
        runner,
        method,
        new Proxy(runner[method], {
          apply: (get, self, [type]) =>
            this.#measuring(Reflect.apply(get, self, [type]), `the renderer of the ${noun} \`${type}\``, []),
        }),
      );
    }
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
        let open = true;
        const component = await factory(tui, theme, keys, (result) => {
          open = false;
          done(result);
        });
        // Pi clips an overlay in every mode.
        if (!options?.overlay) this.#measure(component, "the component given to `custom`", frames);
        setImmediate(() => {
          for (const key of CLOSING_KEYS) if (open) component.handleInput?.(key);
          if (!open) return;
          report({ kind: "forcedShut" });
          done(/** @type {never} */ (undefined));
        });
        return component;
      }, options);
    };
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
   * @param {Component | undefined} component
   * @param {string} what
   * @param {string[]} frames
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
      const { columns } = process.stdout;
      for (const line of lines) {
        const width = this.#pi.visibleWidth(line);
        if (width > columns)
          report({ kind: "tooWide", what, columns, width, line: stripVTControlCharacters(line), frames });
      }
      return lines;
    };
    // Pi draws at most every few milliseconds, and a scripted turn can be over sooner.
    queueMicrotask(() => render(process.stdout.columns));
    return Reflect.set(component, "render", render)
      ? component
      : Object.create(component, { render: { value: render } });
  }
}
