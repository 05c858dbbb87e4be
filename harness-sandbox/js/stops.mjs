// Notes where Pi stopped, for when the harness sees it exit early or run out of time.
import { packageFrames, report } from "./sightings.mjs";

/** A handler that has run this long is the suspect in a timeout. */
const SLOW_MS = 2000;

/** @param {import("@earendil-works/pi-coding-agent").ExtensionRunner} runner The class's prototype. */
export function watchStops(runner) {
  process.on("exit", () => {
    const frames = packageFrames();
    if (frames.length > 0) report({ kind: "exited", frames });
  });
  for (const name of Object.getOwnPropertyNames(runner).filter((name) => name.startsWith("emit"))) {
    Reflect.set(
      runner,
      name,
      new Proxy(Reflect.get(runner, name), {
        apply(emit, self, args) {
          const result = Reflect.apply(emit, self, args);
          if (!(result instanceof Promise)) return result;
          // `emitBeforeAgentStart` is for `before_agent_start`; plain `emit` takes the event.
          const event =
            name === "emit" ? args[0].type : name.replace(/[A-Z]/g, "_$&").slice("emit_".length).toLowerCase();
          const timer = setTimeout(() => report({ kind: "slowHandler", event }), SLOW_MS).unref();
          const stop = () => clearTimeout(timer);
          result.then(stop, stop);
          return result;
        },
      }),
    );
  }
}
