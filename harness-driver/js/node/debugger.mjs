// Holds a run until a debugger has attached.

/** Where editors and Chrome look by themselves. */
const USUAL_PORT = 9229;

/** @param {import("../channel.mjs").Channel} channel */
export async function waitForDebugger(channel) {
  const inspector = await import("node:inspector");
  for (const port of [USUAL_PORT, 0]) if (!inspector.url()) inspector.open(port, "127.0.0.1");
  // So that breakpoints in TypeScript files land where they were put.
  process.env.JITI_SOURCE_MAPS = "1";
  // Otherwise Node would not exit until the debugger had left.
  process.on("exit", () => inspector.close());
  channel.send("inspecting", { url: String(inspector.url()) });
  inspector.waitForDebugger();
}
