// What a program that holds Pi's SDK sessions imports.
export { closeRun, install, openRun } from "./bridge.mjs";
export { addOwnFolder } from "./callers.mjs";
export { Channel } from "./channel.mjs";
export { watchCompiler } from "./compiler.mjs";
export { startTracking } from "./creations.mjs";
export { waitForDebugger } from "./debugger.mjs";
export { postOverBridge } from "./model-requests.mjs";
export { openPipes } from "./pipes.mjs";
export { openSession, SESSION_EXPORTS } from "./session.mjs";
export { trackSources } from "./sources.mjs";
export { around } from "./wrap.mjs";
