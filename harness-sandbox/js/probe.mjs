// An extension that loads before the package under test and watches it. It reports facts and keeps
// one fault from hiding the next; the rules, in Rust, decide what is a finding.
import { AgentSession, AgentSessionRuntime, ExtensionRunner } from "@earendil-works/pi-coding-agent";
import { TuiMainScreen, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { Clock } from "./clock.mjs";
import { Crashes } from "./crashes.mjs";
import { StartupDialogs } from "./dialogs.mjs";
import { Handles } from "./handles.mjs";
import { catchNoise } from "./noise.mjs";
import { settings } from "./report.mjs";
import { watchStops } from "./stops.mjs";
import { Widths } from "./widths.mjs";

const KEY = Symbol.for("pi-harness.probe");

function install() {
  const { mode } = settings;
  const crashes = new Crashes();
  const handles = new Handles(crashes);
  const dialogs = mode === "rpc" ? new StartupDialogs() : undefined;
  const widths =
    mode === "tui" ? new Widths({ ExtensionRunner, TuiMainScreen, truncateToWidth, visibleWidth }, crashes) : undefined;
  if (mode === "rpc") catchNoise();
  watchStops(ExtensionRunner.prototype);
  afterFirst(AgentSession.prototype, "bindExtensions", () => dialogs?.release());
  if (mode === "print") afterFirst(AgentSessionRuntime.prototype, "dispose", () => handles.awaitExit());
  return { crashes, handles, dialogs, widths, clock: new Clock() };
}

/**
 * Calls `then` when the first call of an async method has finished. Later calls may be a child agent's.
 * @template {object} T
 * @param {T} prototype
 * @param {keyof T} name
 * @param {() => void} then
 */
function afterFirst(prototype, name, then) {
  const original = /** @type {Function} */ (prototype[name]);
  Reflect.set(
    prototype,
    name,
    /** @this {T} */ function (/** @type {unknown[]} */ ...args) {
      Reflect.set(prototype, name, original);
      return original.apply(this, args).finally(then);
    },
  );
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  // A new session or a reload runs this again, and may evaluate the file again.
  if (!Reflect.has(globalThis, KEY)) Reflect.set(globalThis, KEY, install());
  /** @type {ReturnType<typeof install>} */
  const { crashes, handles, clock, dialogs, widths } = Reflect.get(globalThis, KEY);

  pi.on("session_start", (_event, ctx) => {
    crashes.remember(ctx);
    dialogs?.watch(ctx.ui);
    widths?.watch(ctx.ui);
  });
  pi.on("before_agent_start", () => clock.resume());
  pi.on("agent_start", () => clock.suspend());
  pi.on("session_shutdown", () => handles.sessionEnds());

  pi.registerCommand("pi-harness-probe", {
    async handler(task) {
      if (task === "fire-timers") await handles.fireOldTimers();
      if (task === "pass-time") clock.passMinute();
    },
  });
  pi.events.on("pi-harness-probe:prompt", (text) => {
    pi.sendUserMessage(String(text), { deliverAs: "followUp", expandPromptTemplates: true });
  });
}
