// Reports what the package reads and writes in the run's folders, and the variables that it finds unset.
import { existsSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { currentCall } from "../parts.mjs";
import { context, directFrames, isNewInStep, packageFrames, report, reportMadeUp } from "../sightings.mjs";

/** What the package watches. @type {Set<string>} */
export const watchedPaths = new Set();

/** @type {import("./files.mjs").AccessListener} */
export function noteAccess(role, path, operation) {
  const { folder, containment } = context.settings;
  if (!path.startsWith(`${folder}/`) || path.includes("/node_modules") || path.includes("/tmp/jiti")) return;
  // Reading the stack is slow, and a look tells nothing new the second time.
  if (role === "look" && !isNewInStep("look", `${operation} ${path} ${currentCall.getStore()?.part.name}`)) return;
  const frames = packageFrames();
  if (frames.length === 0) return;
  const [replaces, onlyReads] = [role === "replace", role === "read" || role === "look" || role === "watch"];
  const isMissing = onlyReads && !existsSync(path);
  const isMadeUp = role === "read" && containment?.files.includes(path) === true;
  if (role === "watch") watchedPaths.add(path);
  if (isMadeUp) reportMadeUp("value", `the content of ${basename(path)}`);
  if (isMissing || isMadeUp) {
    const isFolder =
      isMissing && (operation.endsWith("dir") || !(role === "read" || extname(path) || basename(path).startsWith(".")));
    if (context.isExtensionCode(context.callers().find(({ file }) => !file.startsWith("node:"))?.file ?? ""))
      report({ kind: "sought", path, isFolder });
  }
  if (path.endsWith(".json") && (replaces || role === "read" || isMissing))
    report(replaces ? { kind: "settingsWritten", path, frames } : { kind: "settingsRead", path });
  noteAgentFolder(path.slice(folder.length), frames);
  const call = currentCall.getStore();
  if (call?.part.role !== "tool" || !(replaces || role === "read")) return;
  // Their order is what counts, so none may be left out as a repetition.
  context.report({ sighting: { kind: "accessed", tool: call.part.name, call: call.number, path, replaces, frames } });
}

/**
 * @param {string} inRun A path from the run's folder.
 * @param {string[]} frames
 */
function noteAgentFolder(inRun, frames) {
  const [, home, path = ""] = /^\/(home|other-home)\/\.pi\/agent(\/.*)?$/.exec(inRun) ?? [];
  if (home && directFrames().length > 0) report({ kind: "inAgentFolder", path, isTheDefault: home !== "home", frames });
}

/** Leaves Pi's agent folder where it is, and moves the home away from it. */
export function moveHome() {
  process.env.PI_CODING_AGENT_DIR = context.pi.getAgentDir();
  for (const name of ["HOME", "USERPROFILE"])
    if (name in process.env) process.env[name] = join(context.settings.folder, "other-home");
}

export function watchEnvironment() {
  /** @type {Set<string | symbol>} */
  const known = new Set();
  const watched = new Proxy(process.env, {
    get(env, name) {
      const value = Reflect.get(env, name);
      if (
        value === undefined &&
        typeof name === "string" &&
        !known.has(name) &&
        !/^(JITI|NODE)_/.test(name) &&
        isNewInStep("variable", `${name} ${currentCall.getStore()?.number}`) &&
        directFrames().length > 0
      ) {
        known.add(name);
        report({ kind: "unsetVariable", name });
      }
      return value;
    },
    set: (env, name, value) => Reflect.set(env, name, value),
  });
  context.replace(process, "env", watched);
}
