// What the probe adds when the package's tools and commands are run: containment, and more to watch.
import { syncBuiltinESMExports } from "node:module";
import { context, directFrames, report } from "../sightings.mjs";
import { containFiles } from "./files.mjs";
import { containPrograms } from "./programs.mjs";
import { containSockets } from "./sockets.mjs";
import { onFileAccess, Work } from "./work.mjs";

/** @param {import("../probe.generated.js").Containment} containment */
export function goDeep(containment) {
  containFiles(containment.writable, onFileAccess);
  const standIns = containPrograms(containment.world);
  containSockets();
  syncBuiltinESMExports();
  watchEnvironment();
  return new Work(standIns);
}

function watchEnvironment() {
  /** @type {Set<string | symbol>} */
  const known = new Set();
  const watched = new Proxy(process.env, {
    get(env, name) {
      const value = Reflect.get(env, name);
      if (value === undefined && typeof name === "string" && !known.has(name) && directFrames().length > 0) {
        known.add(name);
        report({ kind: "unsetVariable", name });
      }
      return value;
    },
    set: (env, name, value) => Reflect.set(env, name, value),
  });
  context.replace(process, "env", watched);
}
