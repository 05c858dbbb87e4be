// Finds what the package does to other extensions, and where it takes the process's folder for the project.
import { AsyncLocalStorage } from "node:async_hooks";
import { context, directFrames, packageFrames, report, sourceAt } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */

const BYSTANDER = "neighbours_tool";
const COMPACTION = "session_before_compact";

/** A line that names the session's folder too, changes the process's, or only asks whether that still exists. */
const ABOUT_THE_PROCESS =
  /(?<!process)\.cwd\b|chdir|^\s*(\w+\.)?(realpath|stat|access)Sync\w*\(process\.cwd\(\)\);?\s*$/;

/** Has a value while one of the package's handlers, tools or commands runs. @type {AsyncLocalStorage<true>} */
export const handling = new AsyncLocalStorage();

export function watchNeighbours() {
  const { AgentSession, ExtensionRunner } = context.pi;
  context.around(AgentSession.prototype, "setActiveToolsByName", (session, set, [names]) => {
    const frames =
      session.getActiveToolNames().includes(BYSTANDER) && !names.includes(BYSTANDER) ? packageFrames() : [];
    if (frames.length > 0) report({ kind: "toolsClobbered", frames });
    return set();
  });
  for (const name of Object.getOwnPropertyNames(ExtensionRunner.prototype).filter((name) => name.startsWith("emit"))) {
    context.around(ExtensionRunner.prototype, /** @type {"emit"} */ (name), (_runner, emit) =>
      handling.run(true, emit),
    );
  }
  context.around(process, "cwd", (_process, cwd) => {
    const frames = handling.getStore() ? directFrames(/\(node:path:|at node:path:/) : [];
    if (frames.length > 0 && !ABOUT_THE_PROCESS.test(sourceAt(frames[0]))) report({ kind: "processCwd", frames });
    return cwd();
  });
}

/**
 * Registers a tool as another extension would.
 * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
 */
export function addBystander(api) {
  const parameters = /** @type {any} */ ({ type: "object", properties: {} });
  const execute = async () => ({ content: [], details: {} });
  api.registerTool({ name: BYSTANDER, label: BYSTANDER, description: "Another extension's tool", parameters, execute });
}

/** @type {WeakSet<Function>} */
const watched = new WeakSet();

/** @param {Session} session */
export function watchCompactionAnswers(session) {
  for (const { path, handlers } of session.resourceLoader.getExtensions().extensions) {
    const list = handlers.get(COMPACTION) ?? [];
    for (const [index, handler] of list.entries()) {
      if (watched.has(handler) || !path.includes(context.settings.modules)) continue;
      const watching = async (/** @type {unknown[]} */ ...args) => {
        const answer = /** @type {any} */ (await handler(...args));
        if (answer && !answer.cancel && !answer.compaction) report({ kind: "emptyCompaction", path });
        return answer;
      };
      watched.add(watching);
      list[index] = watching;
    }
  }
}
