// The plug-in that watches a package under check. It reports facts and keeps one fault from hiding
// the next; the rules, in Rust, decide what is a finding.

import { Clock } from "./clock.mjs";
import { Crashes } from "./crashes.mjs";
import { StartupDialogs } from "./dialogs.mjs";
import { Handles } from "./handles.mjs";
import { catchNoise } from "./noise.mjs";
import { useContext } from "./sightings.mjs";
import { watchStops } from "./stops.mjs";
import { Widths } from "./widths.mjs";

/**
 * @param {import("./sightings.mjs").Context} context
 * @returns {import("../../harness-driver/js/plug-ins.mjs").PlugIn<import("./sightings.mjs").Messages>}
 */
export function install(context) {
  useContext(context);
  const { mode } = context.config;
  const { ExtensionRunner } = context.pi;
  const [crashes, clock] = [new Crashes(), new Clock()];
  const handles = new Handles(crashes);
  const dialogs = mode === "rpc" ? new StartupDialogs() : undefined;
  /** @type {Widths | undefined} */
  let widths;
  /** @type {import("@earendil-works/pi-coding-agent").ExtensionAPI | undefined} */
  let latest;

  if (mode === "rpc") catchNoise();
  watchStops(ExtensionRunner.prototype);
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
      crashes.remember(ctx);
      dialogs?.watch(ctx.ui);
      widths?.watch(ctx.ui);
      api.on("session_shutdown", () => handles.sessionEnds());
    },
    ready: () => dialogs?.release(),
    collect: () => mode === "print" && handles.watchExit(),
    async perform(task) {
      if (task === "fireOldTimers") await handles.fireOldTimers();
      else if (task === "passMinute") clock.passMinute();
      else if (task === "exit") process.exit();
      else latest?.sendUserMessage(task.prompt, { deliverAs: "followUp", expandPromptTemplates: true });
    },
  };
}
