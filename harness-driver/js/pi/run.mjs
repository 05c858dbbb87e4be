// Follows the parent agent through one test, and does what the test asks of it.

import { stackBehind } from "../node/thrown.mjs";
import { nextTurnOfTheLoop } from "../node/waiting.mjs";
import { aroundMethod } from "../node/wrap.mjs";
import { serialise } from "../plain.mjs";
import { PlugIns } from "../plug-ins.mjs";
import { actionsOf } from "./actions.mjs";
import { Bus } from "./bus.mjs";
import { commandsOf, definitionsOf, hideHandle, inventoryOf, stateOf, toolsOf } from "./inventory.mjs";
import { Renderers } from "./renderers.mjs";
import { Terminal } from "./terminal.mjs";
import { Tools } from "./tools.mjs";
import { Ui } from "./ui.mjs";
import { Work } from "./under-way.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSessionRuntime} Runtime */
/** @typedef {Parameters<Session["bindExtensions"]>[0]} Bindings */
/** @typedef {import("../channel.mjs").Facts} Facts */

/** Pi can look idle during a call of one of these. Keys start those for a terminal, and nothing else would wait for them. */
const TRACKED = {
  runtime: ["newSession", "fork", "switchSession"],
  session: ["prompt", "sendCustomMessage", "compact", "reload", "navigateTree"],
  terminal: ["executeBash", "setModel", "cycleModel"],
};

/** The methods that a run wraps on its own runtime and sessions. */
export const WRAPPED_BY_RUNS = [
  ...[...TRACKED.runtime, "dispose"].map((name) => `AgentSessionRuntime.${name}`),
  ...[...TRACKED.session, ...TRACKED.terminal].map((name) => `AgentSession.${name}`),
];

export class Run {
  /** @type {Runtime | undefined} */
  runtime;
  /** @type {import("@earendil-works/pi-coding-agent").ExtensionAPI | undefined} */
  api;
  /** @type {Bindings} */
  bindings = {};
  /** @type {WeakSet<Session>} */
  #watched = new WeakSet();
  /** @type {Map<string, string>} */
  #reported = new Map();
  /** @type {Set<string>} */
  #definitions = new Set();
  /** How many dialogs had been opened when the agent last made headway. */
  #dialogsPassed = 0;
  /** @type {string | undefined} */
  #abortOn;
  #aborted = false;
  #settingUp = false;
  /** What the next `!` command does instead of running. @type {import("@earendil-works/pi-coding-agent").BashOperations | undefined} */
  nextBash;
  /** Set while the model keeps a run waiting for the next entry. */
  #isHeld = false;
  /** @type {PromiseWithResolvers<void>} */
  #nextHold = Promise.withResolvers();

  /**
   * @param {import("../channel.mjs").Channel} channel
   * @param {import("../protocol.js").Config} config
   */
  constructor(channel, config) {
    const onTerminal = config.mode === "tui";
    this.channel = channel;
    this.config = config;
    this.bus = new Bus(channel);
    this.plugIns = new PlugIns();
    /** @type {Work} */
    this.work = new Work(() => this.ui.opened);
    // Pi draws nothing in the other modes.
    this.renderers = onTerminal
      ? new Renderers(
          (error) => this.reportError(error),
          () => this.session.resourceLoader.getExtensions().extensions,
          {
            isFullScreen: () => this.session.settingsManager.getTuiMode() === "fullscreen",
            report: (fact) => channel.send("tooWide", fact),
          },
        )
      : undefined;
    // On a terminal, Escape aborts too.
    const userAborted = () => this.#aborted || (onTerminal && this.session.agent.signal?.aborted === true);
    this.tools = new Tools(channel, config.mocks, userAborted, this.renderers);
    this.ui = new Ui(channel, config, this.work, this.renderers);
    /** @type {Terminal | undefined} */
    this.terminal = onTerminal ? new Terminal(this) : undefined;
    this.stopServing = channel.serve({ ...actionsOf(this), ...this.#handlers(), ...this.terminal?.handlers() });
  }

  get session() {
    if (!this.runtime) throw new Error("Pi has not started");
    return this.runtime.session;
  }

  /** @returns {import("../channel.mjs").Handlers} */
  #handlers() {
    return {
      armAbort: ({ on }) => {
        if (on === "tool") this.tools.abortAtStart = () => this.abort();
        else this.#abortOn = on;
      },
      lastPrompt: () =>
        this.session.sessionManager
          .getBranch()
          .findLast((entry) => entry.type === "message" && entry.message.role === "user")?.id,
      branch: () => this.session.sessionManager.getBranch(),
      hold: ({ held }) => {
        this.#isHeld = held;
        if (held) this.#nextHold.resolve();
        else this.#nextHold = Promise.withResolvers();
      },
      catchUp: () => this.plugIns.catchUp().then(() => this.plugIns.look()),
      windDown: async () => void ((await this.plugIns.each("beforeShutdown")) && (await this.settle())),
      sync: () => this.#reportInventory(),
      settle: async ({ afterEntry }) => {
        const settled = await this.settle();
        if (!afterEntry) return settled;
        await this.plugIns.catchUp();
        return this.settle();
      },
      plugIn: ({ name, command }) => this.plugIns.perform(name, command),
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
      errors: errors.map(({ path, error }) => ({ path, error, stack: stackBehind(error) })),
      flags: extensions.flatMap((extension) =>
        [...extension.flags.values()].map(({ name, type }) => ({ name, kind: type })),
      ),
    });
  }

  /** @param {Runtime} runtime */
  adopt(runtime) {
    this.runtime = runtime;
    this.work.trackCalls(runtime, TRACKED.runtime);
    const newSession = runtime.newSession.bind(runtime);
    runtime.newSession = (options) => {
      this.#settingUp = true;
      return newSession(options).finally(() => {
        this.#settingUp = false;
      });
    };
    const dispose = runtime.dispose.bind(runtime);
    runtime.dispose = async () => {
      // In the other modes the engine has asked for this, while Pi still took input.
      if (/^(print|json)$/.test(this.config.mode) && (await this.plugIns.each("beforeShutdown"))) await this.settle();
      this.#reportInventory();
      this.ui.isAbandoned = false;
      this.channel.send("disposing", {});
      await dispose();
      await this.plugIns.each("collect");
      this.channel.send("disposed", {});
    };
  }

  /**
   * @param {Bindings} bindings Changed in place, before Pi sees them.
   * @param {() => Promise<void>} bind
   */
  async bind(bindings, bind) {
    const { session } = this;
    const { onError, shutdownHandler } = bindings;
    this.bindings = bindings;
    this.terminal?.bind(bindings);
    this.ui.watch(bindings.uiContext ?? session.extensionRunner.getUIContext());
    bindings.onError = (error) => {
      this.reportError(error);
      onError?.(error);
    };
    if (shutdownHandler) {
      bindings.shutdownHandler = () => {
        this.channel.send("shutdownRequested", {});
        shutdownHandler();
      };
    }
    for (const name of this.config.falseFlags) session.extensionRunner.setFlagValue(name, false);
    if (!this.#watched.has(session)) {
      this.#watched.add(session);
      this.tools.watch(session);
      this.work.trackCalls(session, TRACKED.session);
      if (this.terminal) this.work.trackCalls(session, TRACKED.terminal);
      aroundMethod(session, "executeBash", (_session, execute, args) => {
        if (this.nextBash) args[2] = { ...args[2], operations: this.nextBash };
        this.nextBash = undefined;
        return execute();
      });
      session.subscribe((event) => this.#onEvent(session, event));
      this.#reportSetUpEntries(session);
    }
    const bound = bind();
    await this.untilBlocked(bound);
    this.#reportInventory();
    const { provider = "", id = "" } = session.model ?? {};
    this.#reportChange("startingModel", {
      isKnown: session.modelRuntime.getModel(provider, id) !== undefined,
      isBrought: this.isBrought(provider),
    });
    await this.plugIns.each("ready");
    this.channel.send("ready", {});
    await bound;
  }

  /**
   * Called at each `session_start`, a reload's included.
   * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
   * @param {import("@earendil-works/pi-coding-agent").ExtensionContext} ctx
   */
  started(api, ctx) {
    this.plugIns.sessionStarts(api, ctx);
    this.api = api;
    this.loaded(this.session.resourceLoader);
  }

  /** @param {{ extensionPath: string, event: string, error: string, stack?: string }} error */
  reportError({ extensionPath, event, error, stack }) {
    this.#reportEvent({ type: "extension_error", extensionPath, event, error });
    stack ??= stackBehind(String(error));
    this.channel.send("extensionError", { extension: String(extensionPath), event, error: String(error), stack });
  }

  /** @param {{ type: string, [key: string]: unknown }} event */
  #reportEvent(event) {
    this.channel.send("event", { kind: event.type, event });
  }

  /**
   * The `setup` of a new session can add entries, before there is anything to emit an event.
   * @param {Session} session
   */
  #reportSetUpEntries({ sessionManager }) {
    if (!this.#settingUp) return;
    for (const entry of sessionManager.getEntries()) if (entry.type === "custom") this.channel.send("entry", { entry });
  }

  /** @param {string} prompt */
  reportBasePrompt(prompt) {
    this.#reportChange("basePrompt", { text: prompt });
  }

  #reportInventory() {
    const { session } = this;
    this.tools.instrument(session);
    this.#reportChange("inventory", inventoryOf(session));
    this.#reportChange("sessionFile", { path: session.sessionFile });
    this.#reportDefinitions(session);
    this.plugIns.look();
  }

  /** @param {Session} session */
  #reportDefinitions(session) {
    for (const definition of definitionsOf(session)) {
      const text = serialise(definition);
      if (!this.#definitions.has(text)) this.channel.send("definition", definition);
      this.#definitions.add(text);
    }
  }

  /**
   * @template {keyof Facts} Name
   * @param {Name} name
   * @param {Facts[Name]} value
   */
  #reportChange(name, value) {
    const text = serialise(value);
    if (this.#reported.get(name) !== text) this.channel.send(name, value);
    this.#reported.set(name, text);
  }

  /** @param {string} provider */
  isBrought(provider) {
    const { modelRuntime } = this.session;
    return (
      modelRuntime.getRegisteredProviderIds().includes(provider) ||
      modelRuntime.getRegisteredNativeProvider(provider) !== undefined
    );
  }

  /**
   * Waits for `operation`, or until only a later entry can move it on: with keys, or with replies.
   * @param {Promise<unknown> | undefined} operation
   */
  untilBlocked(operation) {
    return Promise.race([operation, this.#nextHold.promise, ...(this.terminal ? [this.ui.nextOpened()] : [])]);
  }

  async settleIfBusy() {
    await this.plugIns.catchUpIfBusy();
    if (this.work.goesOnDespite(0) || !this.session.isIdle) await this.settle();
  }

  /** Waits until Pi has nothing to do, or only keys can move it on. */
  async settle() {
    for (;;) {
      await nextTurnOfTheLoop();
      const newest = this.terminal && !this.terminal.quitting ? this.ui.newest : 0;
      const working = this.work.goesOnDespite(newest);
      if (this.#isHeld || (!working && (this.session.isIdle || this.#dialogsPassed < newest))) {
        this.#reportInventory();
        return { needsKeys: newest > 0 };
      }
      const changed = Promise.race([this.work.nextChange(), this.#nextHold.promise]);
      await (working ? changed : Promise.race([changed, this.session.waitForIdle()]));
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
        this.#reportEvent({
          type: event.type,
          usage: Reflect.get(event.message, "usage"),
          assistantMessageEvent: delta,
        });
        if (this.#abortOn === "text" && delta.type === "text_delta") this.abort();
        return;
      }
      case "turn_start":
        this.tools.instrument(session);
        this.#reportDefinitions(session);
        break;
      case "message_start":
        if (event.message.role !== "assistant") break;
        this.tools.instrument(session);
        if (this.#abortOn === "start") this.abort();
        break;
      case "message_end":
        if (aborted) this.channel.send("aborted", {});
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
    this.#reportEvent(/** @type {{ type: string }} */ (event));
  }
}
