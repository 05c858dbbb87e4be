// Records every call of `ctx.ui`, and answers dialogs from the test's mock.
import { plain } from "../plain.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionUIContext} Context */

/** @type {(value: unknown) => string | null} */
const text = (value) => (value == null ? null : String(value));

/** @type {Record<string, ((title: string | null, second: any) => import("../protocol.js").Dialog) | undefined>} */
const DIALOGS = {
  confirm: (title, message) => ({ method: "confirm", title, message: text(message) }),
  select: (title, options) => ({ method: "select", title, options: Array.from(options, String) }),
  input: (title, placeholder) => ({ method: "input", title, placeholder: text(placeholder) }),
  editor: (title, prefill) => ({ method: "editor", title, prefill: text(prefill) }),
};

/** @type {() => import("../protocol.js").Dialog} */
const CUSTOM = () => ({ method: "custom" });

/** @param {string} method */
const unanswered = (method) => (method === "confirm" ? false : undefined);

/** @type {WeakSet<object>} */
const watched = new WeakSet();

export class Ui {
  #calls = 0;
  #answers;
  #answersCustom;
  #channel;
  #work;
  #renderers;
  /** The dialogs and custom components that are up in Pi's own interface, by number. @type {Set<number>} */
  #open = new Set();
  /** @type {PromiseWithResolvers<void>} */
  #next = Promise.withResolvers();
  /** @type {Set<() => void>} */
  #cancels = new Set();
  /** Gets each call with its real arguments, and gives what is told its result. @type {import("../../../npm/src/guest.js").UiListener | undefined} */
  listener;
  /** How many there have been. */
  opened = 0;
  /** The test has ended with something still up. What that goes on to ask, nobody has chosen to answer. */
  isAbandoned = false;

  /**
   * @param {import("../channel.mjs").Channel} channel
   * @param {import("../protocol.js").Config} config
   * @param {import("./under-way.mjs").Work} work
   * @param {import("./renderers.mjs").Renderers} [renderers]
   */
  constructor(channel, { answerDialogs, answerCustom }, work, renderers) {
    this.#channel = channel;
    this.#answers = answerDialogs;
    this.#answersCustom = answerCustom;
    this.#work = work;
    this.#renderers = renderers;
  }

  /** The number of the last one that is still up, or 0. */
  get newest() {
    return Math.max(0, ...this.#open);
  }

  /** Cancels those that are up. The test never answered them, so no answer is recorded. */
  dismiss() {
    this.isAbandoned ||= this.#cancels.size > 0;
    for (const cancel of this.#cancels) cancel();
  }

  /** Resolves when another comes up. */
  nextOpened() {
    return this.#next.promise;
  }

  /**
   * Changes `context` in place, since Pi knows its do-nothing context by identity.
   * @param {Context} context
   * @param {boolean} [hasUser] Whether its dialogs can be answered.
   */
  watch(context, hasUser = true) {
    if (watched.has(context)) return context;
    watched.add(context);
    const descriptors = Object.getOwnPropertyDescriptors(context);
    // One method calling another is not a call by the extension.
    const original = Object.defineProperties({}, descriptors);
    for (const [method, { value }] of Object.entries(descriptors)) {
      if (typeof value !== "function") continue;
      const real = /** @type {Function} */ (value).bind(original);
      Reflect.set(context, method, (/** @type {any[]} */ ...args) => this.#call(method, real, args, hasUser));
    }
    return context;
  }

  /**
   * @param {string} method
   * @param {Function} real
   * @param {any[]} args
   * @param {boolean} hasUser
   */
  #call(method, real, args, hasUser) {
    const id = ++this.#calls;
    const given = args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
    this.#channel.send("ui", { id, method, args: given.map((arg) => plain(arg)) });
    const onReturn = this.listener?.(method, args);
    args = this.#renderers?.uiArguments(method, args) ?? args;
    /** @param {unknown} value */
    const report = (value) => {
      onReturn?.(value);
      if (value !== undefined || method in DIALOGS) this.#channel.send("uiReturn", { id, value: plain(value) ?? null });
      return value;
    };
    const asDialog = method === "custom" && this.#answersCustom ? CUSTOM : DIALOGS[method];
    if (asDialog && this.isAbandoned) return Promise.resolve(unanswered(method));
    if (asDialog && hasUser && this.#answers && !args[2]?.signal?.aborted) {
      const dialog = asDialog(text(args[0]), args[1]);
      const answer = this.#work.track(() => this.#channel.ask("dialog", dialog));
      return answer.then((value) => report(method === "custom" ? value : (value ?? unanswered(method))));
    }
    if (!asDialog && method !== "custom") return report(real(...args));
    return new Promise((resolve, reject) => {
      const cancel = () => resolve(unanswered(method));
      const shown = this.#show(method, real, args);
      this.#cancels.add(cancel);
      shown
        .finally(() => this.#cancels.delete(cancel))
        .then(report)
        .then(resolve, reject);
    });
  }

  /**
   * Hands a dialog or a custom component to Pi's interface.
   * @param {string} method
   * @param {Function} real
   * @param {any[]} args
   */
  #show(method, real, args) {
    let number = 0;
    let closed = false;
    const open = () => {
      if (closed) return;
      number = ++this.opened;
      this.#open.add(number);
      this.#next.resolve();
      this.#next = Promise.withResolvers();
      this.#work.announceChange();
    };
    // A component takes no keys until its factory, which may be async, has made it.
    const factory = (/** @type {unknown[]} */ ...given) => {
      const made = args[0](...given);
      return this.#work
        .track(async () => made)
        .then((component) => {
          open();
          return component;
        });
    };
    const pending = Promise.resolve(method === "custom" ? real(factory, ...args.slice(1)) : real(...args));
    if (method !== "custom") queueMicrotask(open);
    return pending.finally(() => {
      closed = true;
      this.#open.delete(number);
    });
  }
}
