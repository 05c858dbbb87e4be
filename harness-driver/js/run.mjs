// Follows the parent agent through one test, and does what the test asks of it.
import { send, sendSoon, serve } from "./channel.mjs";
import { commandsOf, hideHandle, inventoryOf, stateOf, toolsOf } from "./inventory.mjs";
import { Terminal } from "./terminal.mjs";
import { Tools } from "./tools.mjs";
import { Ui } from "./ui.mjs";

/** @typedef {import("./bridge.mjs").Session} Session */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSessionRuntime} Runtime */
/** @typedef {Parameters<Session["bindExtensions"]>[0]} Bindings */
/**
 * @typedef {object} Config
 * @property {string} mode
 * @property {string[]} args Pi's command line.
 * @property {string} entryScript What `process.argv[1]` names.
 * @property {string[]} mocks
 * @property {string[]} falseFlags Pi's command line cannot turn a flag off.
 * @property {boolean} answerDialogs
 * @property {string | null} modelOrigin Where the scripted model listens, unless the model is live.
 * @property {boolean} trackSources
 */

// Kept from the start, since an extension may replace them.
const { setImmediate: afterThisTick, setTimeout: afterDueTimers } = globalThis;

/** Events that the test keeps without reading. A write for each would wake it for nothing. */
const ONLY_KEPT = new Set(["message_start", "turn_start", "turn_end", "tool_execution_end", "agent_end"]);

export class Run {
  /** @type {Runtime | undefined} */
  runtime;
  /** @type {import("@earendil-works/pi-coding-agent").ExtensionAPI | undefined} */
  #api;
  /** @type {Bindings} */
  #bindings = {};
  /** @type {WeakSet<Session>} */
  #watched = new WeakSet();
  /** @type {Map<string, string>} */
  #reported = new Map();
  /**
   * Prompts and operations under way. Pi looks idle during a part of each. Each can be waiting only
   * for a dialog that was opened after it began, so it notes how many had been by then.
   * @type {Set<{ dialogs: number }>}
   */
  #work = new Set();
  /** How many dialogs had been opened when the agent last made headway. */
  #dialogsPassed = 0;
  /** How many pieces of work have begun. */
  begun = 0;
  /** @type {PromiseWithResolvers<void>} */
  #changed = Promise.withResolvers();
  /** @type {string | undefined} */
  #abortOn;
  #aborted = false;
  #settingUp = false;

  /** @param {Config} config */
  constructor(config) {
    this.config = config;
    this.tools = new Tools(
      config.mocks,
      // On a terminal, Escape aborts too.
      () => this.#aborted || (config.mode === "tui" && this.session.agent.signal?.aborted === true),
    );
    this.ui = new Ui(
      config.answerDialogs,
      () => this.#changed.resolve(),
      (work) => this.track(work),
    );
    this.terminal = config.mode === "tui" ? new Terminal(this) : undefined;
    this.close = serve({ ...this.#handlers(), ...this.terminal?.handlers() });
  }

  get session() {
    if (!this.runtime) throw new Error("Pi has not started");
    return this.runtime.session;
  }

  /** @returns {import("./channel.mjs").Handlers} */
  #handlers() {
    const actions = () =>
      /** @type {NonNullable<Bindings["commandContextActions"]>} */ (this.#bindings.commandContextActions);
    return {
      prompt: ({ text }) => this.session.prompt(text),
      steer: ({ text }) => this.session.steer(text),
      followUp: ({ text }) => this.session.followUp(text),
      armAbort: ({ on }) => {
        if (on === "tool") this.tools.abortAtStart = () => this.abort();
        else this.#abortOn = on;
      },
      newSession: () => this.#operate(() => actions().newSession()),
      reload: () => this.#operate(() => actions().reload()),
      lastPrompt: () =>
        this.session.sessionManager
          .getBranch()
          .findLast((entry) => entry.type === "message" && entry.message.role === "user")?.id,
      fork: ({ entryId }) => this.#operate(() => actions().fork(entryId)),
      compact: async () => void (await this.#operate(() => this.session.compact())),
      emit: ({ channel, data }) => {
        if (!this.#api) throw new Error("the event bus is out of reach");
        this.#api.events.emit(channel, data);
      },
      sync: () => this.#reportInventory(),
      settle: async ({ afterEntry }) => {
        const settled = await this.settle();
        if (!afterEntry) return settled;
        // What a handler put off with `setTimeout(…, 0)` would otherwise be in time on some runs only.
        await new Promise((resolve) => afterDueTimers(resolve, 0));
        return this.settle();
      },
      state: () => stateOf(this.session),
      tools: () => toolsOf(this.session),
      commands: () => commandsOf(this.session),
      entries: () => this.session.sessionManager.getEntries(),
    };
  }

  /** @param {Session["resourceLoader"]} loader */
  loaded(loader) {
    const { errors, extensions } = loader.getExtensions();
    hideHandle(extensions);
    this.#reportChange("loaded", {
      errors,
      flags: extensions.flatMap((extension) => [...extension.flags.values()].map(({ name, type }) => [name, type])),
    });
  }

  /** @param {Runtime} runtime */
  adopt(runtime) {
    this.runtime = runtime;
    this.#countWork(runtime, ["newSession", "fork", "switchSession"]);
    const newSession = runtime.newSession.bind(runtime);
    runtime.newSession = (options) => {
      this.#settingUp = true;
      return newSession(options).finally(() => {
        this.#settingUp = false;
      });
    };
    const dispose = runtime.dispose.bind(runtime);
    runtime.dispose = async () => {
      this.#reportInventory();
      send("disposing");
      await dispose();
      send("disposed");
    };
  }

  /**
   * @param {Bindings} bindings Changed in place, before Pi sees them.
   * @param {() => Promise<void>} bind
   */
  async bind(bindings, bind) {
    const { session } = this;
    const { onError, shutdownHandler } = bindings;
    this.#bindings = bindings;
    this.terminal?.bind(bindings);
    this.ui.watch(bindings.uiContext ?? session.extensionRunner.getUIContext());
    bindings.onError = (error) => {
      this.reportError(error);
      onError?.(error);
    };
    if (shutdownHandler) {
      bindings.shutdownHandler = () => {
        send("shutdownRequested");
        shutdownHandler();
      };
    }
    for (const name of this.config.falseFlags) session.extensionRunner.setFlagValue(name, false);
    if (!this.#watched.has(session)) {
      this.#watched.add(session);
      this.tools.watch(session);
      this.#countWork(session, ["prompt", "sendCustomMessage", "compact", "reload", "navigateTree"]);
      // Keys start these, and nothing else would wait for them.
      if (this.terminal) this.#countWork(session, ["executeBash", "setModel", "cycleModel"]);
      session.subscribe((event) => this.#onEvent(session, event));
      this.#reportSetUpEntries(session);
    }
    const bound = bind();
    await this.untilKeysAreNeeded(bound);
    this.#reportInventory();
    send("ready");
    await bound;
  }

  /**
   * Called at each `session_start`, a reload's included.
   * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
   */
  started(api) {
    this.#api = api;
    this.loaded(this.session.resourceLoader);
  }

  /** @param {{ extensionPath: string, event: string, error: string, stack?: string }} error */
  reportError({ extensionPath, event, error, stack }) {
    send("event:extension_error", { type: "extension_error", extensionPath, event, error });
    send("extensionError", { extension: String(extensionPath), event, error: String(error), stack });
  }

  /**
   * The `setup` of a new session can add entries, before there is anything to emit an event.
   * @param {Session} session
   */
  #reportSetUpEntries({ sessionManager }) {
    if (!this.#settingUp) return;
    for (const entry of sessionManager.getEntries()) if (entry.type === "custom") send("entry", entry);
  }

  /** @param {string} prompt */
  reportBasePrompt(prompt) {
    this.#reportChange("basePrompt", prompt);
  }

  #reportInventory() {
    const { session } = this;
    this.tools.instrument(session);
    this.#reportChange("inventory", inventoryOf(session));
    this.#reportChange("sessionFile", session.sessionFile ?? null);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  #reportChange(name, value) {
    const text = JSON.stringify(value);
    if (this.#reported.get(name) !== text) send(name, value);
    this.#reported.set(name, text);
  }

  /**
   * @param {object} target
   * @param {string[]} methods
   */
  #countWork(target, methods) {
    for (const name of methods) {
      const method = Reflect.get(target, name).bind(target);
      Reflect.set(target, name, (/** @type {unknown[]} */ ...args) => this.track(() => method(...args)));
    }
  }

  /**
   * Does `work`, and keeps Pi from counting as settled meanwhile.
   * @template T
   * @param {() => T | Promise<T>} work
   * @returns {Promise<T>}
   */
  track(work) {
    const piece = { dialogs: this.ui.opened };
    this.begun += 1;
    const result = Promise.resolve(work());
    this.#work.add(piece);
    return result.finally(() => {
      this.#work.delete(piece);
      this.#changed.resolve();
    });
  }

  /** @param {() => Promise<unknown>} operation */
  #operate(operation) {
    // Pi would wait for that run for ever, or only print a warning.
    if (this.terminal && this.ui.newest > 0 && !this.session.isIdle) throw new Error("a run is still waiting for keys");
    return this.untilKeysAreNeeded(operation());
  }

  /**
   * Waits for `operation`, or on a terminal until it opens a dialog.
   * @param {Promise<unknown> | undefined} operation
   */
  untilKeysAreNeeded(operation) {
    return this.terminal ? Promise.race([operation, this.ui.nextOpened()]) : operation;
  }

  /** Waits until Pi has nothing to do, or only keys can move it on. */
  async settle() {
    for (;;) {
      await new Promise(afterThisTick);
      const newest = this.terminal && !this.terminal.quitting ? this.ui.newest : 0;
      const working = [...this.#work].some(({ dialogs }) => dialogs >= newest);
      if (!working && (this.session.isIdle || this.#dialogsPassed < newest)) {
        this.#reportInventory();
        return { needsKeys: newest > 0 };
      }
      this.#changed = Promise.withResolvers();
      await (working ? this.#changed.promise : Promise.race([this.#changed.promise, this.session.waitForIdle()]));
    }
  }

  /** Aborts the run, as the user would. */
  abort() {
    this.#abortOn = undefined;
    this.#aborted = true;
    void this.session.abort();
  }

  /**
   * @param {Session} session
   * @param {import("@earendil-works/pi-coding-agent").AgentSessionEvent} event
   */
  #onEvent(session, event) {
    const aborted = this.#aborted || session.agent.signal?.aborted === true;
    if (event.type === "agent_start" || event.type === "turn_start") this.#dialogsPassed = this.ui.opened;
    switch (event.type) {
      case "message_update": {
        // As on the RPC stream: the message so far would make the record grow by its square.
        const delta = { ...event.assistantMessageEvent, partial: undefined };
        sendSoon("event:message_update", {
          type: event.type,
          usage: Reflect.get(event.message, "usage"),
          assistantMessageEvent: delta,
        });
        if (this.#abortOn === "text" && delta.type === "text_delta") this.abort();
        return;
      }
      case "turn_start":
        this.tools.instrument(session);
        break;
      case "message_start":
        if (event.message.role !== "assistant") break;
        this.tools.instrument(session);
        if (this.#abortOn === "start") this.abort();
        break;
      case "message_end":
        if (aborted) send("aborted");
        break;
      case "tool_execution_start":
        this.tools.instrument(session);
        this.tools.started(event.toolCallId, event.toolName);
        break;
      case "tool_execution_end":
        this.tools.ended(event.toolCallId, aborted);
        break;
      case "agent_settled":
        this.#aborted = false;
        break;
    }
    (ONLY_KEPT.has(event.type) ? sendSoon : send)(`event:${event.type}`, event);
  }
}
