// Reports what Pi says about the package, and what a user could type or press.
import { describeThrown } from "./errors.mjs";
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

/**
 * @param {{ invocationName: string, getArgumentCompletions?: (prefix: string) => unknown }} command
 * @param {string} typed
 */
async function completionsOf({ invocationName: name, getArgumentCompletions }, typed) {
  try {
    const offered = await getArgumentCompletions?.(typed);
    return (Array.isArray(offered) ? offered : []).slice(0, MOST_COMPLETIONS).map((item) => String(item?.value));
  } catch (error) {
    report({ kind: "threw", part: { role: "completion", name }, thrown: describeThrown(error) });
    return [];
  }
}

/**
 * Asks for completions as Pi would while the user types this line.
 * @param {Session} session
 * @param {string} line
 */
export async function reportCompletions({ extensionRunner }, line) {
  const [, name = "", typed = ""] = /^\/(\S+) ?(.*)$/s.exec(line) ?? [];
  const command = extensionRunner.getCommand(name);
  if (!command?.getArgumentCompletions) return;
  for (const prefix of typed ? [typed, `${typed} `] : [""])
    report({ kind: "offered", command: { name, completions: await completionsOf(command, prefix) } });
}

/** @param {Session} session */
export async function reportControls({ resourceLoader, extensionRunner, modelRuntime }) {
  const commands = [];
  for (const command of extensionRunner.getRegisteredCommands()) {
    if (isThePackages(command.sourceInfo.path))
      commands.push({ name: command.invocationName, completions: await completionsOf(command, "") });
  }
  const own = resourceLoader.getExtensions().extensions.filter(({ path }) => isThePackages(path));
  const models = modelRuntime
    .getRegisteredProviderIds()
    .flatMap((provider) => modelRuntime.getModels(provider).slice(0, 1));
  const controls = {
    commands,
    shortcuts: own.flatMap(({ shortcuts }) => [...shortcuts.keys()]),
    flags: own
      .flatMap(({ flags }) => [...flags.values()])
      .map(({ name, type }) => ({ name, takesText: type === "string" })),
    models: models.map(({ provider, id }) => `${provider}/${id}`),
  };
  report({ kind: "controls", controls });
}
