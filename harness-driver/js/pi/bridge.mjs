// Joins Pi's exported classes to the runs in this process. Child agents share those classes, so each
// wrapper first looks for the run that it belongs to.
import { setPiCode } from "../node/callers.mjs";
import { forgetCaughtErrors, messageOf, rememberCaughtErrors, stackOf } from "../node/thrown.mjs";
import { around } from "../node/wrap.mjs";
import { isOurs } from "./inventory.mjs";
import { Run, WRAPPED_BY_RUNS } from "./run.mjs";
import { answerTrustDialog, watchTrustHandlers } from "./trust.mjs";

/** @typedef {typeof import("@earendil-works/pi-coding-agent")} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSessionRuntime} Runtime */

const HEADERS = "before_provider_headers";

/** What the bridge uses without wrapping it. The rest of what it needs follows from its wrappers. */
const USED = [
  ...["subscribe", "getAllTools", "getToolDefinition", "extensionRunner", "isIdle"].map(
    (name) => `AgentSession.${name}`,
  ),
  "DefaultResourceLoader.getExtensions",
  "ExtensionRunner.getUIContext",
];

/**
 * Wraps a method of one of Pi's classes.
 * @typedef {<Class extends keyof Classes>(
 *   name: Class,
 *   method: keyof Classes[Class] & string,
 *   wrapper: (self: Classes[Class], proceed: () => any, args: any[]) => unknown,
 * ) => void} Wrap
 */
/** @typedef {{ [Name in keyof Pi as Pi[Name] extends { prototype: object } ? Name : never]: Pi[Name] extends { prototype: infer Instance } ? Instance : never }} Classes */

/** @type {Map<Runtime, Run>} */
const runs = new Map();
/** A run whose runtime Pi's command line has yet to make. @type {Run | undefined} */
let awaitingCommandLine;
/** The run of a process that is Pi's command line. @type {Run | undefined} */
let commandLine;
/** @type {WeakSet<object>} */
const wrapped = new WeakSet();

/** @param {(session: Session) => boolean} isIts */
function runOf(isIts) {
  for (const [runtime, run] of runs) if (isIts(runtime.session)) return run;
  return undefined;
}

/**
 * Starts a run. If this Pi lacks something that is needed, it reports that instead.
 * @param {Pi} pi
 * @param {import("../channel.mjs").Channel} channel
 * @param {import("../protocol.js").Config} config
 * @param {string[]} exports What the caller needs of Pi as well: exports, and members as `Class.member`.
 */
export async function openRun(pi, channel, config, exports = []) {
  const missing = install(pi, exports);
  if (missing.length > 0) {
    channel.send("unsupported", { what: `Pi ${pi.VERSION} lacks ${missing.join(", ")}` });
    return undefined;
  }
  const run = new Run(channel, config);
  setPiCode(config.piCode);
  await run.plugIns.install(pi, channel, config, {
    settleIfBusy: () => run.settleIfBusy(),
    ignoreBus: () => run.bus.ignore(),
  });
  return run;
}

/**
 * Makes `runtime` the one that `run` follows.
 * @param {Run} run
 * @param {Runtime} runtime
 */
export function adopt(run, runtime) {
  runs.set(runtime, run);
  run.adopt(runtime);
}

/**
 * Has `run` follow the first runtime that Pi's command line makes.
 * @param {Run} run
 */
export function adoptCommandLine(run) {
  awaitingCommandLine = commandLine = run;
}

/**
 * Ends a run in a process that goes on.
 * @param {Run} run
 */
export async function closeRun(run) {
  if (run.runtime) runs.delete(run.runtime);
  run.stopServing();
  forgetCaughtErrors();
  await run.plugIns.restore();
}

/**
 * Wraps Pi's classes, once for the process.
 * @param {Pi} pi
 * @param {string[]} exports
 * @returns {string[]} What this Pi lacks.
 */
export function install(pi, exports = []) {
  /** @type {(name: string) => any} */
  const prototypeOf = (name) => Reflect.get(pi, name)?.prototype ?? {};
  /** @type {[name: string, method: string, wrapper: any][]} */
  const wrappers = [];
  for (const plan of [wrapStartUp, wrapHooks, wrapProviders, wrapRenderers]) plan((...one) => wrappers.push(one), pi);
  const needed = [...wrappers.map(([name, method]) => `${name}.${method}`), ...WRAPPED_BY_RUNS, ...USED, ...exports];
  const missing = needed.sort().filter((path) => {
    const [name = "", member] = path.split(".");
    return !(member ? member in prototypeOf(name) : name in pi);
  });
  if (missing.length === 0 && !wrapped.has(pi.AgentSession)) {
    wrapped.add(pi.AgentSession);
    rememberCaughtErrors();
    listenToExtensions();
    for (const [name, method, wrapper] of wrappers) around(prototypeOf(name), method, wrapper);
  }
  return missing;
}

/** @param {unknown} runner */
const ownerOf = (runner) => runOf((session) => session.extensionRunner === runner);

/** @type {(wrap: Wrap, pi: Pi) => void} */
function wrapStartUp(wrap, pi) {
  wrap("DefaultResourceLoader", "reload", async (loader, reload, args) => {
    const [run, resolve] = [awaitingCommandLine, args[0]?.resolveProjectTrust];
    commandLine?.bus.watchLoader(loader, isOurs);
    if (run && resolve) {
      const resolveProjectTrust = (/** @type {any} */ input) => {
        watchTrustHandlers(run, input.extensionsResult);
        if (run.terminal) answerTrustDialog(pi, run, input.extensionsResult);
        return resolve(input);
      };
      args[0] = { ...args[0], resolveProjectTrust };
    }
    await reload();
    awaitingCommandLine?.loaded(loader);
  });
  // Every mode calls this on the parent's runtime before anything else.
  wrap("AgentSessionRuntime", "setRebindSession", (runtime, set) => {
    if (awaitingCommandLine) adopt(awaitingCommandLine, runtime);
    awaitingCommandLine = undefined;
    set();
  });
  wrap(
    "AgentSession",
    "bindExtensions",
    (session, bind, [bindings]) => runOf((own) => own === session)?.bind(bindings, bind) ?? bind(),
  );
  wrap(
    "InteractiveMode",
    "init",
    (_mode, init) => runOf(() => true)?.terminal?.start(init, pi.getAgentDir()) ?? init(),
  );
}

function listenToExtensions() {
  Reflect.set(globalThis, Symbol.for("pi-harness.handle"), (/** @type {any} */ api, /** @type {any} */ ctx) =>
    runOf((session) => session.sessionManager === ctx.sessionManager)?.started(api, ctx),
  );
  // Before 1.0, the only trace of a throwing event bus handler is this line in the log.
  around(console, "error", (_console, log, [label, error]) => {
    const channel = typeof label === "string" && /^Event handler error \((.*)\):$/s.exec(label)?.[1];
    if (channel) reportListenerError(channel, error);
    log();
  });
}

/**
 * @param {string} channel
 * @param {unknown} error
 */
function reportListenerError(channel, error) {
  const [all, stack] = [[...runs.values(), ...(awaitingCommandLine ? [awaitingCommandLine] : [])], stackOf(error)];
  // The line does not say whose listener it was. In doubt every run hears of it, so that none passes wrongly.
  const named = all.filter((run) =>
    run.runtime?.session.extensionRunner.getExtensionPaths().some((path) => stack?.includes(path)),
  );
  for (const run of named.length > 0 ? named : all)
    run.reportError({
      extensionPath: "an event bus listener",
      event: `events:${channel}`,
      error: messageOf(error),
      stack,
    });
}

/** @param {Wrap} wrap */
function wrapHooks(wrap) {
  wrap(
    "ExtensionRunner",
    "emitToolCall",
    (runner, emit, [event]) => ownerOf(runner)?.tools.followHooks(event.toolCallId, emit) ?? emit(),
  );
  wrap("ExtensionRunner", "getShortcuts", (runner, get) => ownerOf(runner)?.terminal?.watchShortcuts(get()) ?? get());
  wrap("ExtensionRunner", "emitUserBash", (runner, emit) => ownerOf(runner)?.work.track(emit) ?? emit());
  wrap("ExtensionRunner", "emitBeforeAgentStart", (runner, emit, args) => {
    const owner = ownerOf(runner);
    // Before 1.0 the session still holds the last run's prompt, and Pi's own is an argument.
    if (owner) owner.reportBasePrompt(typeof args[2] === "string" ? args[2] : owner.session.systemPrompt);
    return emit();
  });
  wrap(
    "ExtensionRunner",
    "hasHandlers",
    (runner, has, [event]) => (event === HEADERS && ownerOf(runner) !== undefined) || has(),
  );
  // The header tells the model that the parent is asking, and how many lines came first.
  wrap("ExtensionRunner", "emitBeforeProviderHeaders", async (runner, emit) => {
    const [headers, owner] = [await emit(), ownerOf(runner)];
    if (!owner?.config.modelOrigin) return headers;
    const { model } = owner.session;
    if (model && (owner.isBrought(model.provider) || !model.baseUrl.startsWith(owner.config.modelOrigin))) {
      await owner.channel.ask("asking", { model: `${model.provider}/${model.id}` });
    }
    return { ...headers, "x-pi-harness-facts": String(owner.channel.lines) };
  });
}

/** @type {(wrap: Wrap, pi: Pi) => void} */
function wrapRenderers(wrap, pi) {
  /** @type {(runner: unknown, what: string, renderer: unknown) => unknown} */
  const watched = (runner, what, renderer) => ownerOf(runner)?.renderers?.renderer(what, renderer) ?? renderer;
  wrap("ExtensionRunner", "getMessageRenderer", (runner, get, [type]) => watched(runner, `message:${type}`, get()));
  wrap("ExtensionRunner", "getEntryRenderer", (runner, get, [type]) => watched(runner, `entry:${type}`, get()));
  wrap("ExtensionRunner", "getMarkdownTransformers", (runner, get) =>
    get().map((/** @type {unknown} */ transformer) => watched(runner, "markdown", transformer)),
  );
  // From 1.0 on, an extension can also draw the tools of others.
  if (!("resolveToolRenderers" in (pi.ExtensionRunner?.prototype ?? {}))) return;
  wrap("ExtensionRunner", "resolveToolRenderers", (runner, resolve, args) => {
    const [renderers, [name, base]] = [ownerOf(runner)?.renderers, args];
    if (!renderers) return resolve();
    /** @type {unknown} */
    let own;
    args[1] = () => (own = base());
    const chosen = renderers.renderer(`resolve:${name}`, resolve)();
    return chosen && chosen !== own ? renderers.tool(name, { ...chosen }) : chosen;
  });
}

/**
 * An extension's provider that has the script's key is answered by the script, whatever address is in its code.
 * @param {Wrap} wrap
 */
function wrapProviders(wrap) {
  wrap("ModelRuntime", "getAuth", async (runtime, get, [model]) => {
    const [found, config] = [await get(), runOf((session) => session.modelRuntime === runtime)?.config];
    const isElsewhere = /^https?:\/\/(?!127\.0\.0\.1[:/]|localhost[:/])/.test(String(model?.baseUrl));
    if (!isElsewhere || !config?.modelKey || found?.auth?.apiKey !== config.modelKey) return found;
    return { ...found, auth: { ...found.auth, baseUrl: config.modelUrl } };
  });
}
