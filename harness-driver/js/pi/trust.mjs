// Follows Pi's question of whether to trust the project, which comes before there is a session.

import { messageOf, stackOf } from "../node/thrown.mjs";

/** @typedef {import("./run.mjs").Run} Run */
/** @typedef {import("./bridge.mjs").Pi} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").LoadExtensionsResult} Loaded */

const EVENT = "project_trust";
const [TRUST, DISTRUST] = ["Trust", "Do not trust"];

/**
 * Has the handlers' dialogs recorded and their errors reported. Pi only prints a warning.
 * @param {Run} run
 * @param {Loaded} loaded
 */
export function watchTrustHandlers(run, { extensions }) {
  for (const { path, handlers } of extensions) {
    const watched = handlers.get(EVENT)?.map((handler) => async (/** @type {any} */ event, /** @type {any} */ ctx) => {
      try {
        run.ui.watch(ctx.ui);
        return await handler(event, ctx);
      } catch (error) {
        run.reportError({ extensionPath: path, event: EVENT, error: messageOf(error), stack: stackOf(error) });
        throw error;
      }
    });
    if (watched) handlers.set(EVENT, watched);
  }
}

/**
 * On a terminal, has the test's user answer in place of Pi's own dialog, which no key could reach yet.
 * @param {Pi} pi
 * @param {Run} run
 * @param {Loaded} loaded
 */
export function answerTrustDialog(pi, run, { extensions }) {
  const handlers = extensions.at(-1)?.handlers;
  const ask = async (/** @type {any} */ { cwd }, /** @type {any} */ ctx) => {
    if (standingDecision(pi, cwd, pi.getAgentDir()) !== undefined) return { trusted: "undecided" };
    const choice = await run.ui.watch(ctx.ui).select("Trust project folder?", [TRUST, DISTRUST]);
    return { trusted: choice === TRUST ? "yes" : "no" };
  };
  handlers?.set(EVENT, [...(handlers.get(EVENT) ?? []), ask]);
}

/**
 * What the user has saved or set, if anything.
 * @param {Pi} pi
 * @param {string} cwd
 * @param {string} agentDir
 */
function standingDecision(pi, cwd, agentDir) {
  const setting = pi.SettingsManager.create(cwd, agentDir, { projectTrusted: false }).getDefaultProjectTrust();
  return new pi.ProjectTrustStore(agentDir).get(cwd) ?? (setting === "ask" ? undefined : setting === "always");
}

/**
 * Decides as `pi --mode rpc` does, where there is no user to ask yet. Pi's SDK leaves this to its caller.
 * @param {Pi} pi
 * @param {Run} run
 * @param {{ cwd: string, agentDir: string, loaded: Loaded }} project
 */
export async function resolveTrust(pi, run, { cwd, agentDir, loaded }) {
  watchTrustHandlers(run, loaded);
  const ui = {
    select: async () => undefined,
    confirm: async () => false,
    input: async () => undefined,
    notify: () => {},
  };
  const ctx = { cwd, mode: "rpc", hasUI: false, ui: run.ui.watch(/** @type {any} */ (ui), false) };
  for (const handler of loaded.extensions.flatMap(({ handlers }) => handlers.get(EVENT) ?? [])) {
    const answer = /** @type {any} */ (await handler({ type: EVENT, cwd }, ctx).catch(() => undefined));
    if (!answer || answer.trusted === "undecided") continue;
    if (answer.remember === true) new pi.ProjectTrustStore(agentDir).set(cwd, answer.trusted === "yes");
    return answer.trusted === "yes";
  }
  return standingDecision(pi, cwd, agentDir) ?? false;
}
