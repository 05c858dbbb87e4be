// Joins Pi's exported classes to the test. It decides nothing: it asks the test and reports facts.
import { count, messageOf, send } from "./channel.mjs";
import { Run } from "./run.mjs";

export { ask, restartCount, send, serve } from "./channel.mjs";
export { trackSources } from "./sources.mjs";

/** @typedef {typeof import("@earendil-works/pi-coding-agent")} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */
/** @typedef {import("./run.mjs").Config} Config */

const HEADERS = "before_provider_headers";

const NEEDED = {
  AgentSession: ["bindExtensions", "subscribe", "getAllTools", "getToolDefinition", "extensionRunner", "isIdle"],
  AgentSessionRuntime: ["setRebindSession", "dispose"],
  DefaultResourceLoader: ["reload", "getExtensions"],
  InteractiveMode: ["init"],
  ExtensionRunner: [
    "getShortcuts",
    "emitUserBash",
    "emitToolCall",
    "emitBeforeAgentStart",
    "emitBeforeProviderHeaders",
    "hasHandlers",
    "getUIContext",
  ],
};

/** @type {Run | undefined} */
let run;

/**
 * Starts reporting to a test, until `close`.
 * @param {Config} config
 */
export function open(config) {
  run = new Run(config);
  return run;
}

export function close() {
  run?.close();
  run = undefined;
}

/**
 * Wraps Pi's classes, once for the process. Child agents share them, so each wrapper first checks
 * that it is looking at the parent.
 * @param {Pi} pi
 * @param {string[]} exports Functions that the caller needs as well.
 * @returns {boolean} Whether this Pi has all that is needed.
 */
export function install(pi, exports = []) {
  const members = Object.entries(NEEDED).flatMap(([name, needed]) =>
    needed
      .filter((member) => !(member in (Reflect.get(pi, name)?.prototype ?? {})))
      .map((member) => `${name}.${member}`),
  );
  const missing = [...members, ...exports.filter((name) => !(name in pi))];
  if (missing.length > 0) {
    send("unsupported", `Pi ${pi.VERSION} lacks ${missing.join(", ")}`);
    return false;
  }

  around(pi.DefaultResourceLoader.prototype, "reload", async (loader, reload) => {
    await reload();
    if (run && !run.runtime) run.loaded(loader);
  });
  // Every mode calls this on the parent's runtime before anything else.
  around(pi.AgentSessionRuntime.prototype, "setRebindSession", (runtime, set) => {
    if (run && !run.runtime) run.adopt(runtime);
    set();
  });
  around(pi.AgentSession.prototype, "bindExtensions", (session, bind, [bindings]) =>
    run?.runtime?.session === session ? run.bind(bindings, bind) : bind(),
  );

  around(pi.InteractiveMode.prototype, "init", (_mode, init) => run?.terminal?.start(init, pi.getAgentDir()) ?? init());

  const runners = pi.ExtensionRunner.prototype;
  /** @param {unknown} runner */
  const ownerOf = (runner) => (run?.runtime?.session.extensionRunner === runner ? run : undefined);
  around(
    runners,
    "emitToolCall",
    (runner, emit, [event]) => ownerOf(runner)?.tools.judge(event.toolCallId, emit) ?? emit(),
  );
  around(runners, "getShortcuts", (runner, get) => ownerOf(runner)?.terminal?.watchShortcuts(get()) ?? get());
  around(runners, "emitUserBash", (runner, emit) => ownerOf(runner)?.track(emit) ?? emit());
  around(runners, "emitBeforeAgentStart", (runner, emit, args) => {
    const owner = ownerOf(runner);
    // Before 1.0 the session still holds the last run's prompt, and Pi's own is an argument.
    if (owner) owner.reportBasePrompt(typeof args[2] === "string" ? args[2] : owner.session.systemPrompt);
    return emit();
  });
  around(
    runners,
    "hasHandlers",
    (runner, has, [event]) => (event === HEADERS && ownerOf(runner) !== undefined) || has(),
  );
  // The header tells the model that the parent is asking, and how many facts came first.
  around(runners, "emitBeforeProviderHeaders", async (runner, emit) => {
    const headers = await emit();
    return ownerOf(runner)?.config.modelOrigin ? { ...headers, "x-pi-harness-facts": String(count()) } : headers;
  });

  Reflect.set(globalThis, Symbol.for("pi-harness.handle"), (/** @type {any} */ api, /** @type {any} */ ctx) => {
    if (run?.runtime?.session.sessionManager === ctx.sessionManager) run?.started(api);
  });
  // Before 1.0, the only trace of a throwing event bus handler is this line in the log.
  around(console, "error", (_console, log, [label, error]) => {
    const channel = typeof label === "string" && /^Event handler error \((.*)\):$/s.exec(label)?.[1];
    if (channel)
      run?.reportError({ extensionPath: "an event bus listener", event: `events:${channel}`, error: messageOf(error) });
    log();
  });
  return true;
}

/**
 * Replaces a method with `wrapper`, which gets a function that makes the original call.
 * @template {object} T
 * @param {T} target
 * @param {keyof T & string} name
 * @param {(self: T, proceed: () => any, args: any[]) => unknown} wrapper
 */
export function around(target, name, wrapper) {
  const original = /** @type {Function} */ (target[name]);
  Reflect.set(
    target,
    name,
    /** @this {T} */ function (/** @type {any[]} */ ...args) {
      return wrapper(this, () => original.apply(this, args), args);
    },
  );
}
