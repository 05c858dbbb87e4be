// Notes where Pi stopped, for when the harness sees it exit early or run out of time.
import { context, packageFrames, report } from "./sightings.mjs";

/** A handler that has run this long is the suspect in a timeout. */
const SLOW_MS = 2000;

export function watchExit() {
  context.around(process, "exit", (_process, exit) => {
    const frames = packageFrames();
    if (frames.length > 0) report({ kind: "exited", frames });
    return exit();
  });
}

/** @type {import("./parts.mjs").Supervisor} */
export function noteIfSlow({ part }, result) {
  const timer = setTimeout(() => report({ kind: "slowHandler", event: part.name }), SLOW_MS).unref();
  return result.finally(() => clearTimeout(timer));
}
