// A warm Node process that opens one Pi session after another, the way Pi's command line would.
// Arguments: the bridge's module, Pi's SDK, and `track` to report source files.
import { flushCompileCache } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Isolation } from "./isolation.mjs";
import { Models } from "./models.mjs";
import { Shortcut } from "./shortcut.mjs";

/** @typedef {import("../../harness-driver/js/bridge.mjs").Pi} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").AgentSessionRuntime} Runtime */
/** @typedef {import("../../harness-driver/js/run.mjs").Config & { cwd: string, env: Record<string, string> }} Config */

const NEEDED = [
  "createAgentSessionRuntime",
  "createAgentSessionServices",
  "createAgentSessionFromServices",
  "createEventBus",
  "getAgentDir",
  "initTheme",
  "ModelRuntime",
  "parseArgs",
  "resolveCliModel",
  "SessionManager",
  "SettingsManager",
];

const [bridgePath = "", sdkPath = "", option] = process.argv.slice(2);
/** @type {Pi} */
const pi = await import(pathToFileURL(sdkPath).href);
/** @type {typeof import("../../harness-driver/js/bridge.mjs")} */
const bridge = await import(pathToFileURL(bridgePath).href);

const supported = bridge.install(pi, NEEDED);
if (option === "track") bridge.trackSources();
process.title = "pi";
process.emitWarning = () => {};
/** @type {Isolation | undefined} */
let isolation;
const models = new Models(pi);
const shortcut = new Shortcut(bridge);
if (supported) shortcut.install(pi);

/** @type {Runtime | undefined} */
let runtime;
let lastCwd = "";
let sessions = 0;

bridge.serve({ open, close });

/** @param {Config} config */
async function open(config) {
  if (!supported) return;
  bridge.restartCount();
  isolation ??= await warmUp(config.env);
  // Pi keeps extensions' modules for as long as the working directory stays the same.
  if (config.cwd === lastCwd) await loadAside([]);
  lastCwd = config.cwd;
  isolation.enter(config.cwd, { PI_CODING_AGENT: "true", AI_AGENT: "pi", ...config.env }, [
    config.entryScript,
    ...config.args,
  ]);
  bridge.open(config);
  shortcut.origin = config.modelOrigin;

  const args = pi.parseArgs(config.args);
  const sessionManager = args.session ? pi.SessionManager.open(args.session) : pi.SessionManager.create(config.cwd);
  const opened = await pi.createAgentSessionRuntime((target) => createSession(args, target), {
    cwd: config.cwd,
    agentDir: pi.getAgentDir(),
    sessionManager,
  });
  const errors = [...args.diagnostics, ...opened.diagnostics].filter(({ type }) => type === "error");
  if (errors.length > 0) throw new Error(errors.map(({ message }) => message).join("\n"));
  runtime = opened;
  opened.setRebindSession(() => bind(opened));
  await bind(opened);
}

/** @returns {Promise<string | null>} Why the host cannot serve another session, if it cannot. */
async function close() {
  await runtime?.dispose();
  runtime = undefined;
  const retirement = (await isolation?.leave()) ?? null;
  // Not before, since a refresh that was still under way would make a folder in the place of the link.
  models.release();
  bridge.close();
  // A host is killed rather than left to exit, which is when Node would write the cache.
  if (++sessions === 1) flushCompileCache();
  return retirement;
}

/**
 * Lets Pi do what it does once in a process, and then takes that state as the clean one.
 * @param {Config["env"]} env
 */
async function warmUp(env) {
  // Pi's compile cache is there.
  process.env.TMPDIR = env.TMPDIR;
  // Sources are watched in order to be edited, so load the compiler now rather than at the first save.
  if (option === "track") process.env.JITI_REBUILD_FS_CACHE = "1";
  pi.initTheme();
  const eventBus = pi.createEventBus();
  /** @type {import("./isolation.mjs").Lent | undefined} */
  let lent;
  eventBus.on("lent", (data) => {
    lent = /** @type {any} */ (data);
  });
  const { errors } = await loadAside([join(import.meta.dirname, "lend.ts")], eventBus);
  if (typeof lent?.resetProviders !== "function") {
    bridge.send(
      "unsupported",
      `Pi ${pi.VERSION} does not lend extensions resetApiProviders ${errors[0]?.error ?? ""}`.trim(),
    );
    throw new Error("this Pi is not supported");
  }
  const ownFolders = [dirname(sdkPath), dirname(bridgePath), import.meta.dirname];
  return new Isolation(ownFolders, { ...lent, namespaces: [{ ...pi }, ...lent.namespaces] });
}

/**
 * Loads extensions outside any session.
 * @param {string[]} additionalExtensionPaths
 * @param {ReturnType<Pi["createEventBus"]>} [eventBus]
 */
async function loadAside(additionalExtensionPaths, eventBus) {
  const nothing = { noExtensions: true, noSkills: true, noPromptTemplates: true, noThemes: true, noContextFiles: true };
  const elsewhere = {
    cwd: import.meta.dirname,
    agentDir: import.meta.dirname,
    settingsManager: pi.SettingsManager.inMemory(),
  };
  const loader = new pi.DefaultResourceLoader({ ...nothing, ...elsewhere, additionalExtensionPaths, eventBus });
  await loader.reload();
  return loader.getExtensions();
}

/**
 * @param {ReturnType<Pi["parseArgs"]>} args
 * @param {Parameters<import("@earendil-works/pi-coding-agent").CreateAgentSessionRuntimeFactory>[0]} target
 */
async function createSession(args, { cwd, agentDir, sessionManager, sessionStartEvent }) {
  const services = await pi.createAgentSessionServices({
    cwd,
    agentDir,
    modelRuntime: await models.runtimeFor(agentDir),
    settingsManager: pi.SettingsManager.create(cwd, agentDir, { projectTrusted: args.projectTrustOverride }),
    extensionFlagValues: args.unknownFlags,
    resourceLoaderOptions: {
      additionalExtensionPaths: args.extensions,
      additionalSkillPaths: args.skills,
      noExtensions: args.noExtensions,
      noSkills: args.noSkills,
      noPromptTemplates: args.noPromptTemplates,
      noThemes: args.noThemes,
      noContextFiles: args.noContextFiles,
      systemPrompt: args.systemPrompt,
    },
  });
  const model = findModel(args.model, services.modelRuntime);
  const tools = { tools: args.tools, noTools: args.noTools ? /** @type {const} */ ("all") : undefined };
  const created = await pi.createAgentSessionFromServices({
    services,
    sessionManager,
    sessionStartEvent,
    model,
    ...tools,
  });
  return { ...created, services, diagnostics: services.diagnostics };
}

/**
 * @param {string | undefined} cliModel As `provider/id`.
 * @param {import("@earendil-works/pi-coding-agent").ModelRuntime} modelRuntime
 */
function findModel(cliModel, modelRuntime) {
  const [provider = "", ...id] = cliModel?.split("/") ?? [];
  // Pi's own search reads every catalogue.
  const exact = modelRuntime.getModel(provider, id.join("/"));
  if (exact) return exact;
  const { model, error } = pi.resolveCliModel({ cliModel, modelRuntime });
  if (error) throw new Error(error);
  return model;
}

/** @param {Runtime} host */
function bind(host) {
  const { session } = host;
  // A copy of Pi's do-nothing UI counts as a real one. The bridge answers its dialogs.
  const idle = Object.getOwnPropertyDescriptors(session.extensionRunner.getUIContext());
  return session.bindExtensions({
    mode: "rpc",
    uiContext: /** @type {any} */ (Object.defineProperties({}, idle)),
    commandContextActions: {
      waitForIdle: () => session.waitForIdle(),
      newSession: (options) => host.newSession(options),
      fork: (entryId, options) => host.fork(entryId, options),
      navigateTree: (targetId, options) => session.navigateTree(targetId, options),
      switchSession: (path, options) => host.switchSession(path, options),
      reload: () => session.reload(),
    },
    // The bridge tells the test, which then closes the session.
    shutdownHandler: () => {},
  });
}
