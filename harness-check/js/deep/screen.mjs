// Plays Pi's terminal interface, or the lack of any, for a session on a warm host.
// It only has to suggest faults: each is then confirmed on the real command line.
import { FACTORIES } from "../components.mjs";
import { context } from "../sightings.mjs";

/** @typedef {import("@earendil-works/pi-tui").Component & { dispose?: () => void }} Component */

const ROWS = 40;
const nothing = () => {};
/** An object with these members, whose other methods do nothing. @param {object} members */
const inert = (members) =>
  new Proxy(members, { get: (own, key) => (key in own || key === "then" ? Reflect.get(own, key) : nothing) });
const FOOTER_DATA = inert({
  getGitBranch: () => null,
  getExtensionStatuses: () => new Map(),
  getAvailableProviderCount: () => 1,
  onBranchChange: () => nothing,
});

export class Screen {
  /** What is up, by its place. @type {Map<unknown, Component>} */
  #shown = new Map();
  #isDue = false;
  /** Is set before a session starts in tui mode. @type {import("../components.mjs").TerminalModules | undefined} */
  modules;

  constructor() {
    const { mode } = context.settings;
    const { AgentSession, ExtensionRunner } = context.pi;
    if (mode === "print") context.around(ExtensionRunner.prototype, "hasUI", () => false);
    context.around(AgentSession.prototype, "bindExtensions", (_session, bind, [bindings]) => {
      // A child agent has the interface that the package gives it.
      if (context.isExtensionCode(context.directCaller())) return bind();
      bindings.mode = mode;
      if (this.modules) Object.assign(bindings.uiContext, this.#methods(this.modules, bindings.uiContext.theme));
      return bind();
    });
  }

  /** Takes everything down, as Pi does when a session ends. */
  clear() {
    for (const place of [...this.#shown.keys()]) this.#show(place, undefined);
  }

  /**
   * @param {unknown} place
   * @param {Component | undefined} component
   */
  #show(place, component) {
    const old = this.#shown.get(place);
    if (component) this.#shown.set(place, component);
    else this.#shown.delete(place);
    if (old !== component) old?.dispose?.();
  }

  #drawSoon = () => {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      for (const component of this.#shown.values()) component.render?.(context.settings.columns);
      this.#isDue = false;
    });
  };

  /**
   * @param {import("../components.mjs").TerminalModules} modules
   * @param {unknown} theme
   */
  #methods({ TuiMainScreen, getKeybindings }, theme) {
    const terminal = inert({ columns: context.settings.columns, rows: ROWS, kittyProtocolActive: false });
    const tui = Object.assign(new TuiMainScreen(/** @type {any} */ (terminal)), { requestRender: this.#drawSoon });
    const editorTheme = { borderColor: String, selectList: context.pi.getSelectListTheme() };
    const setters = Object.entries(FACTORIES).map(([method, at]) => {
      const given = method === "setEditorComponent" ? [editorTheme, getKeybindings()] : [theme, FOOTER_DATA];
      const set = (/** @type {any[]} */ ...args) =>
        this.#show(
          at > 0 ? `widget ${args[0]}` : method,
          typeof args[at] === "function" ? args[at](tui, ...given) : undefined,
        );
      return [method, set];
    });
    /** @type {(factory: Function, options?: { onHandle?: Function }) => Promise<unknown>} */
    const custom = async (factory, options) => {
      const { promise, resolve } = Promise.withResolvers();
      this.#show(promise, await factory(tui, theme, getKeybindings(), resolve));
      options?.onHandle?.(inert({}));
      return promise.finally(() => this.#show(promise, undefined));
    };
    return { ...Object.fromEntries(setters), custom };
  }
}
