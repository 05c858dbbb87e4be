// Reports what the package reads and writes in the run's folders, and the variables that it finds unset.
import { existsSync } from "node:fs";
import { currentCall } from "../parts.mjs";
import { context, directFrames, packageFrames, report } from "../sightings.mjs";

/** @type {import("./files.mjs").AccessListener} */
export const noteAccess = (role, path) => {
  if (!path.startsWith(`${context.settings.folder}/`) || path.includes("/node_modules/")) return;
  const replaces = role === "replace";
  if (path.endsWith(".json") && (replaces || role === "read" || (role === "look" && !existsSync(path)))) {
    const frames = packageFrames();
    if (frames.length > 0)
      report(replaces ? { kind: "settingsWritten", path, frames } : { kind: "settingsRead", path });
  }
  const call = currentCall.getStore();
  if (call?.part.role !== "tool" || !(replaces || role === "read")) return;
  const frames = replaces ? packageFrames() : [];
  // Their order is what counts, so none may be left out as a repetition.
  context.report({ sighting: { kind: "accessed", tool: call.part.name, call: call.number, path, replaces, frames } });
};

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
