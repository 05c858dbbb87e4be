// What a program that holds Pi's SDK sessions imports.

export { Channel } from "./channel.mjs";
export { addOwnFolder } from "./node/callers.mjs";
export { watchCompiler } from "./node/compiler.mjs";
export { startTracking } from "./node/creations.mjs";
export { waitForDebugger } from "./node/debugger.mjs";
export { openLayer } from "./node/layer.mjs";
export { othersWatchRequests } from "./node/requests.mjs";
export { trackSources } from "./node/sources.mjs";
export { around } from "./node/wrap.mjs";
export { closeRun, install, openRun } from "./pi/bridge.mjs";
export { postOverBridge } from "./pi/model-requests.mjs";
export { openSession, SESSION_EXPORTS } from "./pi/session.mjs";
export { openPipes } from "./pipes.mjs";
