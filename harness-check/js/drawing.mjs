// Has Pi draw the package's tools at each stage of a call, collapsed and expanded. The bridge reports what throws.
import { context } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ToolDefinition} Definition */

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */

const COLUMNS = 80;

/** What each tool's `execute` was before anything wrapped it. @type {Map<string, string>} */
const sources = new Map();

/** @param {Definition} definition */
export function rememberSource({ name, execute }) {
  sources.set(name, String(execute));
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
 * Pi's row for a call, with a function that changes and then draws it.
 * @param {Session} session
 * @param {string} tool
 * @param {number} columns
 */
export function rowOf(session, tool, columns) {
  const definition = session.getToolDefinition(tool);
  if (!sources.has(tool) || (!definition?.renderCall && !definition?.renderResult)) return undefined;
  const [ui, cwd] = [/** @type {any} */ ({ requestRender() {} }), session.sessionManager.getCwd()];
  /** @type {import("@earendil-works/pi-coding-agent").ToolExecutionComponent | undefined} */
  let row;
  const made = () =>
    (row ??= new context.pi.ToolExecutionComponent(tool, `drawn-${tool}`, {}, {}, definition, ui, cwd));
  /** @param {(row: ReturnType<typeof made>) => unknown} change */
  return (change) => {
    for (const step of [() => change(made()), () => made().setExpanded(true), () => made().setExpanded(false)]) {
      try {
        step();
        made().render(columns);
      } catch {
        // It has been reported on its way here.
      }
    }
  };
}

/**
 * Draws tools without running them.
 * @param {Session} session
 * @param {Record<string, unknown>} argumentsByTool
 */
export function drawTools(session, argumentsByTool) {
  for (const [tool, args] of Object.entries(argumentsByTool)) {
    const change = rowOf(session, tool, COLUMNS);
    if (!change) continue;
    /** @type {(given: string, input: unknown, how: Parameters<NonNullable<typeof change>>[0]) => void} */
    const draw = (given, input, how) => {
      context.report({ drawing: { tool, given, input } });
      change(how);
    };
    const result = (/** @type {string} */ text) => ({ content: [{ type: "text", text }], details: {} });
    draw("no arguments yet", {}, () => {});
    for (const part of beginnings(args)) draw("partial arguments", part, (row) => row.updateArgs(part));
    draw("all its arguments", args, (row) => startCall(row, args));
    if (sendsBareUpdates(tool))
      draw("a partial result", args, (row) => row.updateResult({ ...result("Working"), isError: false }, true));
    draw("an error, whose details are empty", args, (row) =>
      row.updateResult({ ...result("It failed"), isError: true }, false),
    );
  }
  context.report({ drawing: null });
}

/** @type {(row: import("@earendil-works/pi-coding-agent").ToolExecutionComponent, args: unknown) => void} */
export function startCall(row, args) {
  row.updateArgs(args);
  row.setArgsComplete();
  row.markExecutionStarted();
}
