// Describes what a session has loaded.
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {import("@earendil-works/pi-coding-agent").AgentSession} Session */

const OURS = ["../handle.mjs", "../text-width.mjs"].map((path) => fileURLToPath(new URL(path, import.meta.url)));

/** @param {string} path */
export const isOurs = (path) => OURS.includes(path);

/**
 * Pi's built-in extensions have a label in place of a path.
 * @param {{ path: string }} item
 */
export const isUnderTest = ({ path }) => isAbsolute(path) && !isOurs(path);

/**
 * Keeps our own extensions out of the lists that Pi shows.
 * @param {import("@earendil-works/pi-coding-agent").Extension[]} extensions
 */
export function hideHandle(extensions) {
  for (const extension of extensions) if (isOurs(extension.path)) extension.hidden = true;
}

/** @param {Session} session */
export function inventoryOf({ extensionRunner: runner, resourceLoader: loader }) {
  /** @type {(name: string, path: string) => { name: string, path: string }} */
  const item = (name, path) => ({ name, path });
  return {
    extensions: runner.getExtensionPaths().filter((path) => isUnderTest({ path })),
    tools: runner
      .getAllRegisteredTools()
      .map((tool) => item(tool.definition.name, tool.sourceInfo.path))
      .filter(isUnderTest),
    commands: runner
      .getRegisteredCommands()
      .map((command) => item(command.invocationName, command.sourceInfo.path))
      .filter(isUnderTest),
    skills: loader.getSkills().skills.map((skill) => item(skill.name, skill.filePath)),
    prompts: loader.getPrompts().prompts.map((prompt) => item(prompt.name, prompt.filePath)),
    themes: loader.getThemes().themes.map((theme) => item(theme.name ?? "", theme.sourcePath ?? "")),
  };
}

/**
 * What the extensions' tools and the skills tell the model about themselves.
 * @param {Session} session
 * @returns {import("../protocol.js").Definition[]}
 */
export function definitionsOf({ extensionRunner, resourceLoader }) {
  const tools = extensionRunner.getAllRegisteredTools().filter((tool) => isUnderTest(tool.sourceInfo));
  return [
    ...tools.map(({ definition: { name, description, promptSnippet, promptGuidelines, parameters } }) => ({
      kind: "tool",
      name: String(name),
      description: String(description ?? ""),
      promptSnippet: promptSnippet == null ? undefined : String(promptSnippet),
      promptGuidelines: [promptGuidelines ?? []].flat().map(String),
      parameters,
    })),
    ...resourceLoader.getSkills().skills.map(({ name, description }) => ({ kind: "skill", name, description })),
  ];
}

/** @param {Session} session */
export function stateOf(session) {
  const { model, thinkingLevel, sessionFile, sessionId, sessionName, systemPrompt } = session;
  return {
    model: model && `${model.provider}/${model.id}`,
    thinkingLevel,
    sessionFile,
    sessionId,
    sessionName,
    systemPrompt,
    messageCount: session.messages.filter((message) => message.role !== "system").length,
    activeTools: session.getActiveToolNames(),
  };
}

/** @param {Session} session */
export function toolsOf(session) {
  const active = session.getActiveToolNames();
  return session.getAllTools().map(({ name, description = "", parameters, sourceInfo }) => {
    const extension = isUnderTest(sourceInfo) ? sourceInfo.path : null;
    return { name, description, parameters, extension, active: active.includes(name) };
  });
}

/** @param {Session} session */
export function commandsOf(session) {
  return session.extensionRunner
    .getRegisteredCommands()
    .filter((command) => isUnderTest(command.sourceInfo))
    .map(({ invocationName, description, sourceInfo }) => ({
      name: invocationName,
      description,
      extension: sourceInfo.path,
    }));
}
