// The plug-in that watches a package under check. It reports facts and keeps one fault from hiding
// the next; the rules, in Rust, decide what is a finding.

import { Clock } from "./clock.mjs";
import { Crashes } from "./crashes.mjs";
import { goDeep } from "./deep/index.mjs";
import { StartupDialogs } from "./dialogs.mjs";
import { drawTools, rememberSource } from "./drawing.mjs";
import { Handles } from "./handles.mjs";
import { addBystander, watchCompactionAnswers, watchNeighbours } from "./neighbours.mjs";
import { catchNoise } from "./noise.mjs";
import { useContext } from "./sightings.mjs";
import { watchStops } from "./stops.mjs";
import { isThePackages, reportControls, reportWarnings } from "./survey.mjs";
import { Widths } from "./widths.mjs";

/**
 * @param {import("./sightings.mjs").Context} context
 * @returns {import("../../harness-driver/js/plug-ins.mjs").PlugIn<import("./sightings.mjs").Messages>}
 */
export function install(context) {
  useContext(context);
  const { mode } = context.config;
  const { AgentSession, ExtensionRunner } = context.pi;
  const { containment } = context.settings;
  const work = containment ? goDeep(containment) : undefined;
  /** The parent's. @type {import("@earendil-works/pi-coding-agent").AgentSession | undefined} */
  let session;
  /** @type {WeakSet<object>} */
  const seen = new WeakSet();
  /** @type {Map<unknown, import("@earendil-works/pi-coding-agent").AgentSession>} */
  const binding = new Map();
  const [crashes, clock] = [new Crashes(), new Clock()];
  const handles = new Handles(crashes);
  const dialogs = mode === "rpc" ? new StartupDialogs() : undefined;
  /** @type {Widths | undefined} */
  let widths;
  /** @type {import("@earendil-works/pi-coding-agent").ExtensionAPI | undefined} */
  let latest;

  if (mode === "rpc") catchNoise();
  watchStops(ExtensionRunner.prototype);
  watchNeighbours();
  context.around(AgentSession.prototype, "bindExtensions", (bound, bind) => {
    binding.set(bound.sessionManager, bound);
    return bind();
  });
  context.around(ExtensionRunner.prototype, "getAllRegisteredTools", (_runner, get) => {
    const tools = get();
    for (const { definition, sourceInfo } of tools) {
      if (seen.has(definition) || !isThePackages(sourceInfo.path)) continue;
      seen.add(definition);
      rememberSource(definition);
      work?.watchTool(definition);
    }
    return tools;
  });
  context.around(ExtensionRunner.prototype, "getCommand", (_runner, get) => {
    const command = get();
    return command && work ? work.watchedCommand(command) : command;
  });
  context.around(ExtensionRunner.prototype, "emitBeforeAgentStart", (_runner, emit) => {
    clock.resume();
    return emit().finally(() => clock.suspend());
  });
  context.replace(globalThis, Symbol.for("pi-harness.terminal-modules"), (/** @type {any} */ modules) => {
    widths ??= new Widths({ ...modules, ExtensionRunner }, crashes);
  });

  return {
    sessionStarts(api, ctx) {
      latest = api;
      session = binding.get(ctx.sessionManager);
      // A command may turn tools off, since the user asked for that.
      if (!work) addBystander(api);
      crashes.remember(ctx);
      dialogs?.watch(ctx.ui);
      widths?.watch(ctx.ui);
      api.on("session_shutdown", () => handles.sessionEnds());
    },
    ready: () => dialogs?.release(),
    collect: () => mode === "print" && handles.watchExit(),
    async perform(task) {
      if (!session) throw new Error("the probe has not seen a session");
      if (task === "fireOldTimers") await handles.fireOldTimers();
      else if (task === "passMinute") clock.passMinute();
      else if (task === "exit") process.exit();
      else if (task === "survey") await Promise.all([reportWarnings(session), work && reportControls(session)]);
      else if (task === "watchCompaction") watchCompactionAnswers(session);
      else if ("draw" in task) drawTools(session, task.draw);
      else if ("impatient" in task) Object.assign(work ?? {}, { isImpatient: task.impatient });
      else latest?.sendUserMessage(task.prompt, { deliverAs: "followUp", expandPromptTemplates: true });
    },
  };
}
