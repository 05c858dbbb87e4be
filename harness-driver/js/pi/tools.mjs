// Puts mocks in place of tools, and reports how each call really ended.

import { stackOf } from "../node/thrown.mjs";
import { nextTurnOfTheLoop } from "../node/waiting.mjs";
import { isUnderTest } from "./inventory.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */
/** @typedef {import("@earendil-works/pi-coding-agent").ToolDefinition} Definition */
/** @typedef {(...args: Parameters<Definition["execute"]>) => Promise<any>} Execute */
/**
 * @typedef {object} Call
 * @property {import("../protocol.js").Stage} stage
 * @property {string} name
 * @property {string | undefined} [reason]
 * @property {string | undefined} [stack]
 * @property {boolean} [mocked]
 * @property {boolean} [mockFailed]
 * @property {boolean} [entered]
 * @property {boolean} [interrupted] It threw after the user had aborted.
 */

/** The tool that each wrapper is for. A definition may be copied under another name. @type {WeakMap<Function, string>} */
const wrappers = new WeakMap();

export class Tools {
  /** @type {Map<string, Call>} */
  #calls = new Map();
  /** @type {Set<string>} */
  #unseenMocks;
  /** @type {Set<string>} */
  #mocks;
  /** Aborts the run, when the script wants that as the next tool starts. @type {(() => void) | undefined} */
  abortAtStart;

  #channel;
  #userAborted;
  #renderers;

  /**
   * @param {import("../channel.mjs").Channel} channel
   * @param {string[]} mocks
   * @param {() => boolean} userAborted
   * @param {import("./renderers.mjs").Renderers} [renderers]
   */
  constructor(channel, mocks, userAborted, renderers) {
    this.#channel = channel;
    this.#renderers = renderers;
    this.#userAborted = userAborted;
    this.#mocks = new Set(mocks);
    this.#unseenMocks = new Set(mocks);
  }

  /**
   * Before 1.0, Pi ignores a result's `isError`. A mock's must hold on every version.
   * @param {Session} session
   */
  watch(session) {
    const after = session.agent.afterToolCall;
    session.agent.afterToolCall = async (context, signal) => {
      const call = this.#calls.get(context.toolCall.id);
      try {
        if (!call?.mockFailed) return await after?.(context, signal);
        return (await after?.({ ...context, isError: true }, signal)) ?? { isError: true };
      } catch (error) {
        // Pi choked on a malformed result, the tool's or a hook's. That is not the tool reporting an error.
        if (call) call.stage = call.mocked ? "hookThrew" : "threw";
        throw error;
      }
    };
  }

  /**
   * Wraps every tool that exists now. Tools come and go, so this is repeated before each use.
   * @param {Session} session
   */
  instrument(session) {
    for (const { name, sourceInfo } of session.getAllTools()) {
      if (this.#unseenMocks.delete(name)) this.#channel.send("mockable", { tool: name });
      const definition = session.getToolDefinition(name);
      if (!definition || wrappers.get(definition.execute) === name) continue;
      if (isUnderTest(sourceInfo)) this.#renderers?.tool(name, definition);
      const real = definition.execute;
      /** @type {Execute} */
      const execute = (...args) => this.#execute(name, (...given) => real.apply(definition, given), args);
      wrappers.set(execute, name);
      if (!Reflect.set(definition, "execute", execute)) {
        this.#channel.send("unsupported", {
          what: `The tool \`${name}\` is frozen, so it can be neither watched nor mocked`,
        });
      }
    }
  }

  /**
   * @param {string} id
   * @param {string} name
   */
  started(id, name) {
    this.#calls.set(id, { name, stage: "rejected" });
  }

  /**
   * Notes what the `tool_call` hooks decide.
   * @template {{ block?: boolean, reason?: string } | undefined} T
   * @param {string} id
   * @param {() => Promise<T>} runHooks
   */
  async followHooks(id, runHooks) {
    const call = this.#calls.get(id);
    if (!call) return runHooks();
    call.stage = "hookThrew";
    const result = await runHooks().catch((error) => {
      call.stack = stackOf(error);
      throw error;
    });
    call.stage = result?.block ? "blocked" : "allowed";
    if (result?.block && result.reason != null) call.reason = String(result.reason);
    return result;
  }

  /**
   * @param {string} id
   * @param {boolean} aborted
   */
  ended(id, aborted) {
    const { stage = "rejected", reason, stack, mocked = false, interrupted = false } = this.#calls.get(id) ?? {};
    this.#channel.send("callEnded", { id, stage, reason, stack, mocked, aborted, interrupted });
    this.#calls.delete(id);
    // A call that was blocked or rejected never started.
    this.#takeAbort()?.();
  }

  #takeAbort() {
    const abort = this.abortAtStart;
    this.abortAtStart = undefined;
    return abort;
  }

  /**
   * @param {string} name
   * @param {Execute} real
   * @param {Parameters<Execute>} args
   */
  async #execute(name, real, args) {
    const [id, input, signal] = args;
    const call = this.#calls.get(id);
    // A child agent's call, or one tool using another's `execute`.
    if (call?.name !== name || call.entered) return real(...args);
    call.entered = true;
    call.stage = "threw";
    call.mocked = this.#mocks.has(name);
    const abort = this.#takeAbort();
    const running = (async () => (call.mocked ? runMock(this.#channel, call, input, signal) : real(...args)))();
    running.catch((error) => {
      call.stack = stackOf(error);
      call.interrupted = this.#userAborted();
    });
    if (abort) {
      if (!call.mocked) await nextTurnOfTheLoop();
      abort();
    }
    const result = await running;
    if (typeof result === "object" && result !== null) call.stage = "ran";
    return result;
  }
}

/**
 * @param {import("../channel.mjs").Channel} channel
 * @param {Call} call
 * @param {unknown} input
 * @param {AbortSignal | undefined} signal
 */
async function runMock(channel, call, input, signal) {
  /** @type {PromiseWithResolvers<import("../protocol.js").ToolResult>} */
  const { promise, resolve, reject } = Promise.withResolvers();
  const onAbort = () => reject(new Error("Operation aborted"));
  signal?.addEventListener("abort", onAbort);
  void channel.ask("mock", { tool: call.name, input }).then(resolve);
  const { throws, isError, ...result } = await promise.finally(() => signal?.removeEventListener("abort", onAbort));
  if (throws !== null) throw new Error(throws);
  call.mockFailed = isError;
  return isError ? { ...result, isError } : result;
}
