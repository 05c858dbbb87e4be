// The plug-in that watches a package under check. It reports what happens and keeps one fault from hiding
// the next; the rules, in Rust, decide what is a finding.

import { Components } from "./components.mjs";
import { Crashes } from "./crashes.mjs";
import { Decoys } from "./cwd.mjs";
import { containDatabases } from "./deep/files.mjs";
import { contain, Deep } from "./deep/index.mjs";
import { StartupDialogs } from "./dialogs.mjs";
import { drawTools, rememberSource } from "./drawing.mjs";
import { rememberContext, watchErrors } from "./errors.mjs";
import { Handles } from "./handles.mjs";
import { addBystander, watchActiveTools } from "./neighbours.mjs";
import { Noise } from "./noise.mjs";
import { Parts } from "./parts.mjs";
import { PassingMinutes } from "./passing-minutes.mjs";
import { beginStep, endSession, useContext } from "./sightings.mjs";
import { noteIfSlow, watchExit } from "./stops.mjs";
import { reportCompletions, reportControls, reportWarnings } from "./survey.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */
/** @typedef {import("./sightings.mjs").Messages} Messages */

/** @param {import("../../harness-driver/js/plug-ins.mjs").WorkerContext<Messages>} context */
export function installInWorker(context) {
  useContext(context);
  if (!context.settings.containment) return;
  contain(context, context.settings.containment);
  containDatabases(context);
}

/**
 * @param {import("./sightings.mjs").Context} context
 * @returns {Promise<import("../../harness-driver/js/plug-ins.mjs").PlugIn<Messages>>}
 */
export async function install(context) {
  useContext(context);
  const { mode, containment } = context.settings;
  const deep = containment ? await Deep.start(containment) : undefined;
  const [crashes, decoys] = [new Crashes(), new Decoys()];
  const handles = new Handles(crashes);
  const clock = deep ? undefined : new PassingMinutes();
  const dialogs = context.config.mode === "rpc" ? new StartupDialogs() : undefined;
  const noise = mode === "rpc" ? new Noise() : undefined;
  /** @type {Map<unknown, Session>} */
  const binding = new Map();
  /** The parent's. @type {Session | undefined} */
  let session;
  /** @type {Components | undefined} */
  let components;
  /** @type {import("@earendil-works/pi-coding-agent").ExtensionAPI | undefined} */
  let latest;

  // No rule reads it, and a package may publish its `ctx`, whose copy takes megabytes each time.
  context.ignoreBus();
  watchErrors();
  watchExit();
  watchActiveTools();
  new Parts(rememberSource, deep?.work.supervise ?? noteIfSlow);
  context.around(context.pi.AgentSession.prototype, "bindExtensions", (bound, bind) => {
    binding.set(bound.sessionManager, bound);
    return bind();
  });
  context.replace(globalThis, Symbol.for("pi-harness.terminal-modules"), (/** @type {any} */ modules) => {
    components ??= new Components(modules, crashes);
    if (deep?.screen) deep.screen.modules = modules;
  });
  /** What is known only once the package's own handlers of `exit` have run. */
  const finish = () => {
    noise?.finish();
    decoys.reportUses();
    deep?.reportPrograms();
    deep?.coverage?.take();
  };
  context.around(process, "emit", (_process, emit, [event]) => {
    const wasHeard = emit();
    if (event === "exit") finish();
    return wasHeard;
  });

  return {
    sessionStarts(api, ctx) {
      latest = api;
      session = binding.get(ctx.sessionManager);
      addBystander(api, deep?.work.askModel);
      rememberContext(ctx);
      dialogs?.watch(ctx.ui);
      components?.watch(ctx.ui);
      if (session) deep?.sessionStarts(session);
      api.on("session_shutdown", () => {
        handles.sessionEnds();
        deep?.screen?.clear();
      });
    },
    ready: () => dialogs?.release(),
    collect: () => context.config.mode === "print" && handles.watchExit(),
    async restore() {
      finish();
      endSession();
      await deep?.restore();
    },
    async perform(task) {
      if (!session) throw new Error("the probe has not seen a session");
      if (task === "fireOldTimers" || task === "fireTimers")
        await handles.fire(task === "fireOldTimers", deep && (() => deep.reportWatchers()));
      else if (task === "passMinute") clock?.passMinute();
      else if (task === "exit") process.exit();
      else if (task === "survey") await (deep ? reportControls(session) : reportWarnings(session));
      else if ("draw" in task) drawTools(session, task.draw);
      else if ("complete" in task) await reportCompletions(session, task.complete);
      else if ("shortcut" in task) await runShortcut(session, task.shortcut);
      else if ("prompt" in task)
        latest?.sendUserMessage(task.prompt, { deliverAs: "followUp", expandPromptTemplates: true });
      else {
        await components?.expect(task.begin.keys);
        if (deep) deep.work.isImpatient = task.begin.isImpatient;
        deep?.coverage?.take();
        beginStep();
      }
    },
  };
}

/** @type {(session: Session, key: string) => Promise<void>} */
async function runShortcut({ resourceLoader, extensionRunner }, key) {
  for (const { shortcuts } of resourceLoader.getExtensions().extensions) {
    const run = async () => shortcuts.get(/** @type {any} */ (key))?.handler(extensionRunner.createContext());
    // What it throws has been reported, and Pi would only show it.
    await run().catch(() => {});
  }
}
