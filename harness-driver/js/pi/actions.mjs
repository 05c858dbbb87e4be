// Does what the user would.

import { Refusal, refusable } from "../channel.mjs";

/** @typedef {import("./run.mjs").Run} Run */

/**
 * @param {Run} run
 * @returns {import("../channel.mjs").Handlers}
 */
export function actionsOf(run) {
  const source = run.config.mode === "rpc" ? "rpc" : "interactive";
  const context = () =>
    /** @type {NonNullable<Run["bindings"]["commandContextActions"]>} */ (run.bindings.commandContextActions);
  /** @param {() => Promise<unknown>} operation */
  const operate = (operation) => {
    // Pi would wait for that run for ever, or only print a warning.
    if (run.terminal && run.ui.newest > 0 && !run.session.isIdle) throw new Refusal("a run is still waiting for keys");
    return refusable(() => run.untilBlocked(run.work.track(operation)));
  };
  return {
    prompt: ({ text, images }) => {
      const attached = images.map((image) => ({ type: /** @type {const} */ ("image"), ...image }));
      return refusable(() =>
        run.untilBlocked(run.session.prompt(text, { source, images: attached.length > 0 ? attached : undefined })),
      );
    },
    interrupt: ({ text, asFollowUp }) => {
      if (!run.session.isStreaming) throw new Refusal("the run has ended, so there is nothing to steer or follow up");
      return refusable(() =>
        run.untilBlocked(run.session.prompt(text, { source, streamingBehavior: asFollowUp ? "followUp" : "steer" })),
      );
    },
    steer: ({ text }) => refusable(() => run.session.steer(text)),
    followUp: ({ text }) => refusable(() => run.session.followUp(text)),
    newSession: () => operate(() => context().newSession()),
    reload: () => operate(() => context().reload()),
    fork: ({ entryId }) => operate(() => context().fork(entryId)),
    tree: ({ entryId, summarize }) => operate(() => context().navigateTree(entryId, { summarize })),
    compact: () => operate(() => run.session.compact()),
    bash: ({ command, hidden }) => operate(() => runBash(run.session, command, hidden)),
    mockBash: ({ output, exitCode }) => {
      run.nextBash = {
        exec: async (_command, _cwd, { onData }) => {
          onData(Buffer.from(output));
          return { exitCode };
        },
      };
    },
    model: ({ name }) => {
      const models = run.session.modelRuntime.getAvailableSnapshot();
      const model = models.find(({ provider, id }) => `${provider}/${id}` === name);
      const known = () =>
        models
          .slice(0, 20)
          .map(({ provider, id }) => `${provider}/${id}`)
          .join(", ");
      if (!model) throw new Refusal(`it has no model ${name}, only ${known()}: list it under \`models\``);
      return operate(() => run.session.setModel(model));
    },
    thinking: ({ level }) => {
      const levels = run.session.getAvailableThinkingLevels();
      const found = levels.find((one) => one === level);
      if (!found) throw new Refusal(`the model has no thinking level ${level}, only ${levels.join(", ")}`);
      run.session.setThinkingLevel(found);
    },
    emit: ({ channel, data }) => {
      if (!run.api) throw new Refusal("the event bus is out of reach");
      run.bus.emit(run.api.events, channel, data);
    },
  };
}

/**
 * The steps that each of Pi's modes takes for a `!` command.
 * @param {import("./run.mjs").Session} session
 * @param {string} command
 * @param {boolean} excludeFromContext
 */
async function runBash(session, command, excludeFromContext) {
  const event = {
    type: /** @type {const} */ ("user_bash"),
    command,
    excludeFromContext,
    cwd: session.sessionManager.getCwd(),
  };
  const handled = await session.extensionRunner.emitUserBash(event);
  if (handled?.result) session.recordBashResult(command, handled.result, { excludeFromContext });
  else await session.executeBash(command, undefined, { excludeFromContext, operations: handled?.operations });
}
