// Has Pi draw each of the package's tools at the stages of a call, without running it. The bridge reports what throws.
import { context } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ToolDefinition} Definition */

const COLUMNS = 80;

/** What each tool's `execute` was before anything wrapped it. @type {Map<string, string>} */
const sources = new Map();

/** @param {Definition} definition */
export function rememberSource({ name, execute }) {
  if (!sources.has(name)) sources.set(name, String(execute));
}

/**
 * The arguments as they are while the model is still sending them.
 * @param {unknown} value
 * @returns {unknown[]}
 */
function beginnings(value) {
  if (Array.isArray(value)) return [[], ...(value.length > 0 ? beginnings(value[0]).map((item) => [item]) : [])];
  if (typeof value !== "object" || value === null) return [typeof value === "string" ? "" : value];
  const fields = Object.entries(value);
  const upTo = (/** @type {number} */ index) => Object.fromEntries(fields.slice(0, index));
  return [
    {},
    ...fields.flatMap(([key, item], index) => beginnings(item).map((part) => ({ ...upTo(index), [key]: part }))),
  ];
}

/**
 * Whether the tool sends a partial result with no details. The details of any other cannot be guessed.
 * @param {string} name
 */
function sendsBareUpdates(name) {
  const source = sources.get(name) ?? "";
  const update = /^[^(]*\([^,]+,(?:\{[^}]*\}|[^,])+,[^,]+,\s*(\w+)/.exec(source.replace(/,\s+/g, ","))?.[1];
  const calls = update ? source.split(new RegExp(`\\b${update}(?:\\?\\.)?\\(\\{`)).slice(1) : [];
  return calls.some((call) => !/details(?!:\s*(\{\s*\}|undefined))|\.\.\.\w/.test(call.split(/\}\);/)[0] ?? ""));
}

/**
 * @param {import("@earendil-works/pi-coding-agent").AgentSession} session
 * @param {Record<string, unknown>} argumentsByTool
 */
export function drawTools(session, argumentsByTool) {
  for (const [tool, args] of Object.entries(argumentsByTool)) {
    const definition = session.getToolDefinition(tool);
    if (!definition?.renderCall && !definition?.renderResult) continue;
    const ui = /** @type {any} */ ({ requestRender() {} });
    /** @type {import("@earendil-works/pi-coding-agent").ToolExecutionComponent | undefined} */
    let row;
    /** @type {(given: string, input: unknown, change: () => void) => void} */
    const draw = (given, input, change) => {
      context.report({ drawing: { tool, given, input } });
      for (const step of [change, () => row?.setExpanded(true), () => row?.setExpanded(false)]) {
        try {
          step();
          row?.render(COLUMNS);
        } catch {
          // It has been reported on its way here.
        }
      }
    };
    const result = (/** @type {string} */ text) => ({ content: [{ type: "text", text }], details: {} });
    draw("no arguments yet", {}, () => {
      row = new context.pi.ToolExecutionComponent(
        tool,
        `drawn-${tool}`,
        {},
        {},
        definition,
        ui,
        session.sessionManager.getCwd(),
      );
    });
    for (const part of beginnings(args)) draw("partial arguments", part, () => row?.updateArgs(part));
    draw("all its arguments", args, () => {
      row?.updateArgs(args);
      row?.setArgsComplete();
      row?.markExecutionStarted();
    });
    if (sendsBareUpdates(tool))
      draw("a partial result", args, () => row?.updateResult({ ...result("Working"), isError: false }, true));
    draw("an error, whose details are empty", args, () =>
      row?.updateResult({ ...result("It failed"), isError: true }, false),
    );
  }
  context.report({ drawing: null });
}
