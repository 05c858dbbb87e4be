// Reports what an extension's renderers and components throw. Pi draws a fallback or dies, and says nothing.
// It also reports a line that they draw too wide, which Pi's full-screen mode clips in silence.
import { dirname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { extensionCallers } from "../node/callers.mjs";
import { slashed } from "../node/paths.mjs";
import { messageOf, stackOf } from "../node/thrown.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").Extension} Extension */

/** What Pi calls on a component, and on a provider of completions. */
const METHODS = ["render", "invalidate", "handleInput", "handleMouse", "dispose", "getSuggestions", "applyCompletion"];
/** The methods of `ctx.ui` that take a factory, each with its place among the arguments and its name in events. */
const FACTORIES = /** @type {Record<string, [number, string] | undefined>} */ ({
  custom: [0, "custom"],
  setWidget: [1, "widget"],
  setHeader: [0, "header"],
  setFooter: [0, "footer"],
  setEditorComponent: [0, "editor"],
  addAutocompleteProvider: [0, "autocomplete"],
});

export class Renderers {
  #report;
  #extensions;
  #reportTooWide;
  /** The regular mode crashes on a wide line by itself. */
  #isFullScreen;
  /** @type {WeakSet<object>} */
  #watched = new WeakSet();
  /** How often a thing is drawn depends on timing, so each error counts once. @type {Set<string>} */
  #reported = new Set();
  /** An error passes through every wrapper on its way out. @type {unknown} */
  #lastError;
  /** Where each kind of component was last handed to Pi. @type {Map<string, string>} */
  #madeAt = new Map();

  /**
   * @param {(error: import("@earendil-works/pi-coding-agent").ExtensionError) => void} report
   * @param {() => Extension[]} extensions
   * @param {{ isFullScreen: () => boolean, report: (fact: import("../channel.mjs").Facts["tooWide"]) => void }} [widths]
   */
  constructor(report, extensions, widths = { isFullScreen: () => false, report() {} }) {
    this.#isFullScreen = widths.isFullScreen;
    this.#reportTooWide = widths.report;
    this.#report = report;
    this.#extensions = extensions;
  }

  /**
   * Watches a renderer, and the component that it makes.
   * @template T
   * @param {string} what
   * @param {T} renderer
   * @param {boolean} [needsComponent] Pi dies if it gets nothing.
   * @returns {T}
   */
  renderer(what, renderer, needsComponent = false) {
    if (typeof renderer !== "function" || this.#watched.has(renderer)) return renderer;
    return /** @type {T} */ (
      this.#guarded(what, renderer, (component) => {
        if (needsComponent && typeof component?.render !== "function")
          this.#note(what, `it returned ${component === null ? null : typeof component}, not a component`);
        this.#component(what, component);
      })
    );
  }

  /**
   * Watches the renderers of a tool, in place.
   * @param {string} name
   * @param {{ renderCall?: unknown, renderResult?: unknown }} tool
   */
  tool(name, tool) {
    if (tool.renderCall) Reflect.set(tool, "renderCall", this.renderer(`call:${name}`, tool.renderCall, true));
    if (tool.renderResult) Reflect.set(tool, "renderResult", this.renderer(`result:${name}`, tool.renderResult, true));
    return tool;
  }

  /**
   * The arguments of a `ctx.ui` method, with the component that they make watched.
   * What the factory itself throws goes to the handler that made the call.
   * @param {string} method
   * @param {any[]} args
   */
  uiArguments(method, args) {
    const [at, kind] = FACTORIES[method] ?? [];
    if (at === undefined || typeof args[at] !== "function" || this.#watched.has(args[at])) return args;
    const what = method === "setWidget" ? `${kind}:${args[0]}` : String(kind);
    this.#madeAt.set(what, extensionCallers().join("\n"));
    const factory = new Proxy(args[at], {
      apply: (make, self, given) => {
        const made = Reflect.apply(make, self, given);
        const watch = (/** @type {unknown} */ component) => this.#component(what, component, !args[1]?.overlay);
        return made instanceof Promise ? made.then(watch) : watch(made);
      },
    });
    this.#watched.add(factory);
    return args.with(at, factory);
  }

  /**
   * @param {string} what
   * @param {any} component
   * @param {boolean} [mustFit] An overlay is clipped in every mode.
   */
  #component(what, component, mustFit = true) {
    if (typeof component !== "object" || component === null || this.#watched.has(component)) return component;
    this.#watched.add(component);
    for (const name of METHODS) {
      /** @type {(lines: unknown, args: unknown[]) => void} */
      const measure = (lines, [width]) =>
        void (name === "render" && mustFit && this.#measure(what, lines, Number(width)));
      if (typeof component[name] === "function")
        Reflect.set(component, name, this.#guarded(what, component[name], measure));
    }
    return component;
  }

  /**
   * @param {string} what
   * @param {unknown} lines
   * @param {number} given The width that it had to draw in.
   */
  #measure(what, lines, given) {
    const visibleWidth = Reflect.get(globalThis, Symbol.for("pi-harness.visibleWidth"));
    if (!Array.isArray(lines) || !visibleWidth || this.#reported.has(what) || !this.#isFullScreen()) return;
    const { columns } = process.stdout;
    // Pi's boxes pad both sides alike, and only the left padding moves a line.
    const margin = Math.floor((columns - given) / 2);
    const line = lines.find((line) => typeof line === "string" && margin + visibleWidth(line) > columns);
    if (line === undefined) return;
    this.#reported.add(what);
    const [extension, width] = [this.#ownerOf(what, this.#madeAt.get(what) ?? ""), margin + visibleWidth(line)];
    this.#reportTooWide({ what, extension, line: stripVTControlCharacters(line), width, columns });
  }

  /**
   * What is thrown still reaches Pi, which does what it would without us.
   * @param {string} what
   * @param {Function} original
   * @param {(result: any, args: unknown[]) => void} [onResult]
   */
  #guarded(what, original, onResult) {
    const rethrow = (/** @type {unknown} */ error) => {
      if (error !== this.#lastError) this.#note(what, error);
      this.#lastError = error;
      throw error;
    };
    const guarded = new Proxy(original, {
      apply: (target, self, args) => {
        try {
          const result = Reflect.apply(target, self, args);
          onResult?.(result, args);
          return result instanceof Promise ? result.catch(rethrow) : result;
        } catch (error) {
          return rethrow(error);
        }
      },
    });
    this.#watched.add(guarded);
    return guarded;
  }

  /**
   * @param {string} what
   * @param {unknown} thrown
   */
  #note(what, thrown) {
    const [event, error, stack] = [`render:${what}`, messageOf(thrown), stackOf(thrown)];
    if (this.#reported.has(`${event}\n${error}`)) return;
    this.#reported.add(`${event}\n${error}`);
    this.#report({ extensionPath: this.#ownerOf(what, stack ?? ""), event, error, stack });
  }

  /**
   * @param {string} what
   * @param {string} stack
   */
  #ownerOf(what, stack) {
    const [, kind, name = ""] = /^(\w+):(.*)$/s.exec(what) ?? [];
    const extensions = this.#extensions();
    const registered = (/** @type {Extension} */ { tools, messageRenderers, entryRenderers }) =>
      ({ call: tools, result: tools, message: messageRenderers, entry: entryRenderers })[String(kind)]?.has(name);
    const owner =
      extensions.find(registered) ??
      extensions.find(({ path }) => stack.includes(path)) ??
      extensions.find(({ path, hidden }) => !hidden && slashed(stack).includes(`${slashed(dirname(path))}/`));
    return owner?.path ?? "a component";
  }
}
