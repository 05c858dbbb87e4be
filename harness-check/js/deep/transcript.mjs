// Draws each real call, message and entry of the package's, collapsed and expanded. Pi draws only what is on view.
import { rowOf, startCall } from "../drawing.mjs";
import { context } from "../sightings.mjs";

const BLANK = /** @type {const} */ ({ role: "custom", customType: "", content: "", display: true, timestamp: 0 });

/**
 * @param {import("@earendil-works/pi-coding-agent").AgentSession} session
 * @param {import("../../../harness-driver/js/pi/renderers.mjs").Renderers} [renderers]
 *   Reports what they throw. On a real terminal the bridge does that.
 */
export function drawTranscript(session, renderers) {
  /** @type {Map<string, ReturnType<typeof rowOf>>} */
  const rows = new Map();
  /** @type {(what: string, renderer: Function | undefined, item: unknown) => void} */
  const draw = (what, renderer, item) => {
    const watched = renderers?.renderer(what, renderer) ?? renderer;
    if (!watched) return;
    // Pi's own row gives the options, which differ between its versions. It exports none for entries.
    const row = new context.pi.CustomMessageComponent(BLANK, (_blank, ...rest) => watched(item, ...rest));
    for (const expanded of [false, true]) {
      try {
        row.setExpanded(expanded);
        row.render(context.settings.columns);
      } catch {
        // It has been reported on its way here.
      }
    }
  };
  session.subscribe((event) => {
    const runner = session.extensionRunner;
    if (event.type === "tool_execution_start") {
      const definition = session.getToolDefinition(event.toolName);
      const change = rowOf(session, event.toolName, context.settings.columns);
      if (definition && change) renderers?.tool(event.toolName, definition);
      rows.set(event.toolCallId, change);
      change?.((row) => startCall(row, event.args));
    } else if (event.type === "tool_execution_update") {
      rows.get(event.toolCallId)?.((row) => row.updateResult({ ...event.partialResult, isError: false }, true));
    } else if (event.type === "tool_execution_end") {
      rows.get(event.toolCallId)?.((row) => row.updateResult({ ...event.result, isError: event.isError }, false));
      rows.delete(event.toolCallId);
    } else if (event.type === "message_end" && event.message.role === "custom" && event.message.display) {
      const type = event.message.customType;
      draw(`message:${type}`, runner.getMessageRenderer(type), event.message);
    } else if (event.type === "entry_appended" && event.entry.type === "custom") {
      draw(`entry:${event.entry.customType}`, runner.getEntryRenderer(event.entry.customType), event.entry);
    }
  });
}
