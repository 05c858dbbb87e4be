// Sees the errors that JavaScript raises even when the package catches them, through Node's inspector.
import { Session } from "node:inspector";
import { describeThrown } from "../errors.mjs";
import { currentCall } from "../parts.mjs";
import { context, isItsOwn, report } from "../sightings.mjs";

const CLASSES = /^(Type|Reference|Range)Error$/;
/** Loading modules throws all the time, and each pause costs milliseconds. */
const PASSED_OVER = ["jiti", "^node:internal/(fs|modules)/"];
const THROWING = [
  "access",
  "stat",
  "lstat",
  "readFile",
  "readdir",
  "realpath",
  "readlink",
  "open",
  "unlink",
  "mkdir",
].map((name) => `${name}Sync`);
const TAKER = "pi-harness.caught";

/** It stays for the life of the process, since starting it reads every script. @type {Session | undefined} */
let inspector;
let isWatching = false;

function connect() {
  const session = new Session();
  session.connect();
  session.post("Debugger.enable", { maxScriptsCacheSize: 0 });
  session.post("Debugger.setBlackboxPatterns", { patterns: PASSED_OVER });
  session.on("Debugger.paused", ({ params: { data } }) => {
    const { className = "", objectId } = /** @type {{ className?: string, objectId?: string }} */ (data ?? {});
    const functionDeclaration = `function () { globalThis[Symbol.for("${TAKER}")]?.(this); }`;
    if (CLASSES.test(className)) session.post("Runtime.callFunctionOn", { objectId, functionDeclaration });
    session.post("Debugger.resume");
  });
  return session;
}

/** @param {Error} error */
function take(error) {
  const [thrown, frames] = [describeThrown(error), context.framesIn(String(error.stack))];
  const isInOwnCode = isItsOwn(frames.find(({ file }) => !file.startsWith("node:"))?.file ?? "");
  const part = currentCall.getStore()?.part;
  if (thrown.isRaised && (isInOwnCode || part)) report({ kind: "raised", thrown, isInOwnCode, part });
}

export function prepareToWatchErrors() {
  context.replace(globalThis, Symbol.for(TAKER), take);
  // Packages look for files by the errors that they get, and pausing on those took half of all the time.
  context.aroundFiles(({ args }, proceed) => {
    if (!isWatching || args[1]?.throwIfNoEntry === false) return proceed();
    watchCaughtErrors(false);
    try {
      return proceed();
    } catch (error) {
      if (error instanceof TypeError || error instanceof RangeError) take(error);
      throw error;
    } finally {
      watchCaughtErrors(true);
    }
  }, THROWING);
}

/**
 * It is off while modules load, since the compiler finds each file by a series of errors.
 * @param {boolean} isOn
 */
export function watchCaughtErrors(isOn) {
  isWatching = isOn;
  if (isOn) inspector ??= connect();
  inspector?.post("Debugger.setPauseOnExceptions", { state: isOn ? "all" : "none" });
}
