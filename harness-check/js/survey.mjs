// Reports what Pi says about the package, and what a user could type or press.
import { isThePackages, report } from "./sightings.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */

const MOST_COMPLETIONS = 24;

/** @param {Session} session */
export function reportWarnings({ resourceLoader: loader, extensionRunner: runner }) {
  const lists = {
    skill: loader.getSkills().diagnostics,
    prompt: loader.getPrompts().diagnostics,
    theme: loader.getThemes().diagnostics,
    command: runner.getCommandDiagnostics(),
    shortcut: runner.getShortcutDiagnostics(),
    package: (loader.getExtensions().warnings ?? []).map(({ path, warning }) => ({ path, message: warning })),
  };
  for (const [about, list] of Object.entries(lists)) {
    for (const { path, message } of list)
      if (isThePackages(path)) report({ kind: "piWarning", about, path: String(path), message });
  }
}

/** @param {Session} session */
export async function reportControls({ resourceLoader, extensionRunner }) {
  const commands = [];
  for (const { invocationName, sourceInfo, getArgumentCompletions } of extensionRunner.getRegisteredCommands()) {
    if (!isThePackages(sourceInfo.path)) continue;
    const offered = await (async () => getArgumentCompletions?.(""))().catch(() => null);
    const completions = (Array.isArray(offered) ? offered : [])
      .slice(0, MOST_COMPLETIONS)
      .map((item) => String(item?.value));
    commands.push({ name: invocationName, completions });
  }
  const own = resourceLoader.getExtensions().extensions.filter(({ path }) => isThePackages(path));
  report({ kind: "controls", commands, shortcuts: own.flatMap(({ shortcuts }) => [...shortcuts.keys()]) });
}
