// Opens a session through Pi's SDK, the way Pi's command line would.

import { Refusal, refusable } from "../channel.mjs";
import { adopt } from "./bridge.mjs";
import { resolveTrust } from "./trust.mjs";

/** @typedef {import("./bridge.mjs").Pi} Pi */
/** @typedef {import("./bridge.mjs").Runtime} Runtime */
/** @typedef {import("./run.mjs").Run} Run */
/** @typedef {Parameters<Pi["createAgentSessionServices"]>[0]} Services */
/**
 * @typedef {object} Options
 * @property {string} [agentDir]
 * @property {import("@earendil-works/pi-coding-agent").SessionManager} [sessionManager]
 * @property {(session: Runtime["session"], ui: object) => void} [beforeBinding]
 * @property {(runtime: Runtime) => void} [afterLoading] Called once, before the first `session_start`.
 * @property {(agentDir: string) => Promise<Partial<Services>>} [services] In place of those that Pi would make.
 */

/** Pi asks once for each folder. @type {WeakMap<Run, Map<string, boolean>>} */
const trusted = new WeakMap();

/** What `openSession` needs of Pi. */
export const SESSION_EXPORTS = [
  "createAgentSessionRuntime",
  "createAgentSessionServices",
  "createAgentSessionFromServices",
  "createEventBus",
  "getAgentDir",
  "parseArgs",
  "resolveCliModel",
  "SessionManager",
  "SettingsManager",
];

/**
 * Returns once the extensions have seen `session_start`.
 * @param {Pi} pi
 * @param {Run} run
 * @param {Options} options
 */
export async function openSession(pi, run, options = {}) {
  const { cwd } = run.config;
  const args = pi.parseArgs(run.config.args);
  await refusable(async () => {
    const runtime = await pi.createAgentSessionRuntime((target) => createSession(pi, run, args, options, target), {
      cwd,
      agentDir: options.agentDir ?? pi.getAgentDir(),
      sessionManager:
        options.sessionManager ?? (args.session ? pi.SessionManager.open(args.session) : pi.SessionManager.create(cwd)),
    });
    const errors = [...args.diagnostics, ...runtime.diagnostics].filter(({ type }) => type === "error");
    if (errors.length > 0) throw new Refusal(errors.map(({ message }) => message).join("\n"));
    options.afterLoading?.(runtime);
    adopt(run, runtime);
    runtime.setRebindSession(() => bind(runtime, options));
    await bind(runtime, options);
  });
}

/**
 * @param {Pi} pi
 * @param {Run} run
 * @param {ReturnType<Pi["parseArgs"]>} args
 * @param {Options} options
 * @param {Parameters<import("@earendil-works/pi-coding-agent").CreateAgentSessionRuntimeFactory>[0]} target
 */
async function createSession(pi, run, args, options, { cwd, agentDir, sessionManager, sessionStartEvent }) {
  const own = await options.services?.(agentDir);
  const decided = args.projectTrustOverride ?? trusted.get(run)?.get(cwd);
  const mustAsk = decided === undefined && !own?.settingsManager && pi.hasTrustRequiringProjectResources(cwd);
  /** @param {{ extensionsResult: import("./trust.mjs").Loaded }} input */
  const resolveProjectTrust = async ({ extensionsResult }) => {
    const answer = await resolveTrust(pi, run, { cwd, agentDir, loaded: extensionsResult });
    trusted.set(run, (trusted.get(run) ?? new Map()).set(cwd, answer));
    return answer;
  };
  const services = await pi.createAgentSessionServices({
    cwd,
    agentDir,
    ...own,
    settingsManager:
      own?.settingsManager ?? pi.SettingsManager.create(cwd, agentDir, { projectTrusted: decided ?? !mustAsk }),
    resourceLoaderReloadOptions: mustAsk ? { resolveProjectTrust } : undefined,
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
      extensionFactories: builtIns(pi),
      ...own?.resourceLoaderOptions,
      eventBus: run.bus.watch(own?.resourceLoaderOptions?.eventBus ?? pi.createEventBus()),
    },
  });
  if (!run.runtime) run.loaded(services.resourceLoader);
  const model = args.model ? findModel(pi, args.model, services.modelRuntime) : undefined;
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
 * @param {Pi} pi
 * @param {string | undefined} cliModel As `provider/id`.
 * @param {import("@earendil-works/pi-coding-agent").ModelRuntime} modelRuntime
 */
function findModel(pi, cliModel, modelRuntime) {
  const [provider = "", ...id] = cliModel?.split("/") ?? [];
  // Pi's own search reads every catalogue.
  const exact = modelRuntime.getModel(provider, id.join("/"));
  if (exact) return exact;
  const { model, error } = pi.resolveCliModel({ cliModel, modelRuntime });
  if (error) throw new Error(error);
  return model;
}

/**
 * Pi's own extensions, which it loads when they are named or discovered. Before 1.0 it exports none.
 * @param {Pi} pi
 */
function builtIns(pi) {
  const makers = {
    codemode: pi.createCodemodeExtension,
    "tool-search": pi.createToolSearchExtension,
    mcp: pi.createMcpExtension,
  };
  return Object.entries(makers)
    .filter(([, make]) => make !== undefined)
    .map(([name, make]) => ({ name, factory: make(), replaceable: true, builtin: true }));
}

/**
 * @param {Runtime} host
 * @param {Options} options
 */
function bind(host, { beforeBinding }) {
  const { session } = host;
  // A copy of Pi's do-nothing UI counts as a real one. The bridge answers its dialogs.
  const idle = Object.getOwnPropertyDescriptors(session.extensionRunner.getUIContext());
  const uiContext = Object.defineProperties({}, idle);
  beforeBinding?.(session, uiContext);
  return session.bindExtensions({
    mode: "rpc",
    uiContext: /** @type {any} */ (uiContext),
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
