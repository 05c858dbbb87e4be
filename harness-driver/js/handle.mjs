// An extension that registers nothing. It hands the bridge what only extensions get: the event bus.

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  pi.on("session_start", (_event, ctx) => Reflect.get(globalThis, Symbol.for("pi-harness.handle"))?.(pi, ctx));
}
