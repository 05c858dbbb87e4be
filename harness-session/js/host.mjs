// A warm Node process that opens one Pi session after another, the way Pi's command line would.
// Arguments: the bridge's module, Pi's SDK, then `track` to report source files, and `once` if it will not be reused.
import { flushCompileCache } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { reuseUnchangedSources } from "./compiled.mjs";
import { enter, Isolation } from "./isolation.mjs";
import { Models } from "./models.mjs";
import { Shortcut } from "./shortcut.mjs";
import { Transport } from "./transport.mjs";

/** @typedef {import("../../harness-driver/js/pi/bridge.mjs").Pi} Pi */
/** @typedef {import("../../harness-driver/js/protocol.js").Config} Config */

const [bridgePath = "", sdkPath = "", ...options] = process.argv.slice(2);
/** @type {Pi} */
const pi = await import(pathToFileURL(sdkPath).href);
/** @type {typeof import("../../harness-driver/js/index.mjs")} */
const bridge = await import(pathToFileURL(bridgePath).href);

const NEEDED = [...bridge.SESSION_EXPORTS, "createEventBus", "initTheme", "ModelRuntime", ...Shortcut.NEEDS];

const { channel } = bridge.openPipes();
const { layer } = bridge.openLayer();
const supported = bridge.install(pi, NEEDED).length === 0;
if (options.includes("track")) bridge.trackSources(channel);
// Tracking has to see each path that is tried.
else if (!options.includes("once")) reuseUnchangedSources(layer);
bridge.watchCompiler(channel);
bridge.addOwnFolder(import.meta.dirname);
process.title = "pi";
process.emitWarning = () => {};
/** @type {Isolation | undefined} */
let isolation;
const models = new Models(pi);
const transport = await Transport.of(sdkPath);
const shortcut = new Shortcut(bridge, channel, transport);
if (supported) shortcut.install(pi);

/** @type {import("../../harness-driver/js/pi/run.mjs").Run | undefined} */
let run;
/** @type {Function[]} */
let ownExitHandlers = [];
let lastCwd = "";
let sessions = 0;

channel.serve({ open: ({ config }) => open(config), close, restore });

/** @param {Config} config */
async function open(config) {
  channel.restart();
  if (!supported) return void (await bridge.openRun(pi, channel, config, NEEDED));
  if (!transport) return channel.send("unsupported", { what: `Pi ${pi.VERSION} lacks configureHttpDispatcher` });
  if (sessions === 0) await warmUp(config);
  // Pi keeps extensions' modules for as long as the working directory stays the same.
  if (config.cwd === lastCwd) await loadAside([]);
  lastCwd = config.cwd;
  enter(config.cwd, { PI_CODING_AGENT: "true", AI_AGENT: "pi", ...config.env }, [config.entryScript, ...config.args]);
  transport.install();
  ownExitHandlers = process.rawListeners("exit");
  shortcut.origin = config.modelOrigin;
  if (config.inspect) await bridge.waitForDebugger(channel);
  run = await bridge.openRun(pi, channel, config);
  const services = async (/** @type {string} */ agentDir) => ({ modelRuntime: await models.runtimeFor(agentDir) });
  if (!run) return;
  await bridge.openSession(pi, run, {
    services,
    afterLoading: (runtime) => transport.applySettings(runtime.services.settingsManager),
  });
}

/** @returns {Promise<string | null>} Why the host cannot serve another session, if it cannot. */
async function close() {
  await run?.runtime?.dispose();
  await new Promise((resolve) => process.nextTick(resolve));
  // Pi's command line exits now, so its `exit` handlers run and nothing that fails later is seen.
  callExitHandlers();
  const stopIgnoring = ignoreUncaught();
  if (run) await bridge.closeRun(run);
  run = undefined;
  const retirement = stopIgnoring() ?? null;
  // Not before, since a refresh that was still under way would make a folder in the place of the link.
  models.release();
  // Windows cannot remove a folder that a process is in.
  if (process.platform === "win32") process.chdir(import.meta.dirname);
  // A host is killed rather than left to exit, which is when Node would write the cache.
  if (++sessions === 1) flushCompileCache();
  return retirement;
}

/** The session's test has its verdict by now, and does not wait for this. */
function restore() {
  return isolation?.leave() ?? null;
}

function callExitHandlers() {
  try {
    for (const handler of process.rawListeners("exit"))
      if (!ownExitHandlers.includes(handler)) handler.call(process, 0);
  } catch (error) {
    // Node prints it, and still exits with the code that it was given.
    console.error(error);
  }
}

/** @returns {() => string | undefined} Ends that, and gives a reason for retirement if there was an exception. */
function ignoreUncaught() {
  if (process.hasUncaughtExceptionCaptureCallback()) return () => "uncaught exceptions are being captured";
  /** @type {string | undefined} */
  let reason;
  process.setUncaughtExceptionCaptureCallback(() => (reason = "its work failed after the shutdown"));
  return () => {
    if (!reason) process.setUncaughtExceptionCaptureCallback(null);
    return reason;
  };
}

/**
 * Lets Pi do what it does once in a process, and then takes that state as the clean one.
 * @param {Config} config
 */
async function warmUp({ env }) {
  pi.initTheme();
  transport?.install();
  // A process that serves one session needs nothing undone.
  if (options.includes("once")) return;
  // Pi's compile cache is there.
  for (const name of ["TMPDIR", "TEMP"]) if (name in env) process.env[name] = env[name];
  // Sources are watched in order to be edited, so load the compiler now rather than at the first save.
  if (options.includes("track")) process.env.JITI_REBUILD_FS_CACHE = "1";
  const eventBus = pi.createEventBus();
  /** @type {import("./isolation.mjs").Shared | undefined} */
  let shared;
  eventBus.on("shared", (data) => {
    shared = /** @type {any} */ (data);
  });
  const { errors } = await loadAside([join(import.meta.dirname, "shared-modules.ts")], eventBus);
  if (typeof shared?.resetProviders !== "function") {
    const what = `Pi ${pi.VERSION} does not give extensions resetApiProviders ${errors[0]?.error ?? ""}`.trim();
    channel.send("unsupported", { what });
    throw new Error("this Pi is not supported");
  }
  // Before the clean state is taken, since these wrappers stay.
  bridge.startTracking();
  // Each session subscribes to this, and would otherwise have Node update all its exports twice.
  layer.aroundWorkers((_call, start) => start());
  const ownFolders = [dirname(sdkPath), dirname(bridgePath), import.meta.dirname];
  const makers = Object.entries(pi).filter(([name]) => /^create\w+ToolDefinition$/.test(name));
  const tools = makers.map(([, make]) => /** @type {Function} */ (make)("/"));
  isolation = new Isolation(layer, ownFolders, {
    ...shared,
    namespaces: [{ ...pi }, ...shared.namespaces],
    data: [shared.data, tools],
  });
  await isolation.prove();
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
