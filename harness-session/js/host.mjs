// A warm Node process that opens one Pi session after another, the way Pi's command line would.
// Arguments: the bridge's module, Pi's SDK, and `track` to report source files.
import { flushCompileCache } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Isolation } from "./isolation.mjs";
import { Models } from "./models.mjs";
import { Shortcut } from "./shortcut.mjs";

/** @typedef {import("../../harness-driver/js/bridge.mjs").Pi} Pi */
/** @typedef {import("../../harness-driver/js/protocol.js").Config} Config */

const [bridgePath = "", sdkPath = "", option] = process.argv.slice(2);
/** @type {Pi} */
const pi = await import(pathToFileURL(sdkPath).href);
/** @type {typeof import("../../harness-driver/js/index.mjs")} */
const bridge = await import(pathToFileURL(bridgePath).href);

const NEEDED = [...bridge.SESSION_EXPORTS, "createEventBus", "initTheme", "ModelRuntime"];

const { channel } = bridge.openPipes();
const supported = bridge.install(pi, NEEDED).length === 0;
if (option === "track") bridge.trackSources(channel);
bridge.addOwnFolder(import.meta.dirname);
process.title = "pi";
process.emitWarning = () => {};
/** @type {Isolation | undefined} */
let isolation;
const models = new Models(pi);
const shortcut = new Shortcut(bridge, channel);
if (supported) shortcut.install(pi);

/** @type {import("../../harness-driver/js/run.mjs").Run | undefined} */
let run;
let lastCwd = "";
let sessions = 0;

channel.serve({ open: ({ config }) => open(config), close });

/** @param {Config} config */
async function open(config) {
  channel.restart();
  if (!supported) return void (await bridge.openRun(pi, channel, config, NEEDED));
  isolation ??= await warmUp(config.env);
  // Pi keeps extensions' modules for as long as the working directory stays the same.
  if (config.cwd === lastCwd) await loadAside([]);
  lastCwd = config.cwd;
  isolation.enter(config.cwd, { PI_CODING_AGENT: "true", AI_AGENT: "pi", ...config.env }, [
    config.entryScript,
    ...config.args,
  ]);
  shortcut.origin = config.modelOrigin;
  if (config.inspect) await bridge.waitForDebugger(channel);
  run = await bridge.openRun(pi, channel, config);
  const services = async (/** @type {string} */ agentDir) => ({ modelRuntime: await models.runtimeFor(agentDir) });
  if (run) await bridge.openSession(pi, run, { services });
}

/** @returns {Promise<string | null>} Why the host cannot serve another session, if it cannot. */
async function close() {
  await run?.runtime?.dispose();
  if (run) await bridge.closeRun(run);
  run = undefined;
  const retirement = (await isolation?.leave()) ?? null;
  // Not before, since a refresh that was still under way would make a folder in the place of the link.
  models.release();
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
  eventBus.on("shared", (data) => {
    lent = /** @type {any} */ (data);
  });
  const { errors } = await loadAside([join(import.meta.dirname, "shared-modules.ts")], eventBus);
  if (typeof lent?.resetProviders !== "function") {
    const what = `Pi ${pi.VERSION} does not lend extensions resetApiProviders ${errors[0]?.error ?? ""}`.trim();
    channel.send("unsupported", { what });
    throw new Error("this Pi is not supported");
  }
  // Before the clean state is taken, since these wrappers stay.
  bridge.startTracking();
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
