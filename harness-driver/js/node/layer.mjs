// The layer over Node, as a plug-in gets it.

import { callers, directCaller, extensionCallers, framesIn, isExtensionCode, isPiCode } from "./callers.mjs";
import { watchCreations } from "./creations.mjs";
import { aroundDatabases, aroundFiles } from "./files.mjs";
import { aroundBuiltins, aroundCompiled, aroundModules } from "./modules.mjs";
import { asFile, slashed } from "./paths.mjs";
import { aroundNativeCode, aroundPrograms, aroundSignals } from "./programs.mjs";
import { watchRequests } from "./requests.mjs";
import { aroundConnections, aroundDatagrams, aroundLookups, aroundServers, aroundTls, isLoopback } from "./sockets.mjs";
import { aroundTime, aroundTimers } from "./timers.mjs";
import { aroundWorkers } from "./workers.mjs";
import { around, isWrapped, replace, together, updateImports } from "./wrap.mjs";

/** Each gives a function that ends the subscription. */
const SUBSCRIPTIONS = {
  around,
  replace,
  aroundFiles,
  aroundDatabases,
  aroundPrograms,
  aroundSignals,
  aroundNativeCode,
  aroundConnections,
  aroundTls,
  aroundServers,
  aroundDatagrams,
  aroundLookups,
  aroundTimers,
  aroundTime,
  aroundModules,
  aroundCompiled,
  aroundBuiltins,
  aroundWorkers,
  watchRequests,
  watchCreations,
};
const READERS = {
  callers,
  directCaller,
  extensionCallers,
  framesIn,
  isExtensionCode,
  isPiCode,
  isLoopback,
  isWrapped,
  asFile,
  slashed,
};

/** @typedef {typeof SUBSCRIPTIONS & typeof READERS} Layer */

/** @returns {{ layer: Layer, close: () => void }} `close` ends every subscription that was made through `layer`. */
export function openLayer() {
  /** @type {Set<() => void>} */
  const undos = new Set();
  /** @type {(subscribe: Function) => Function} */
  const remembering =
    (subscribe) =>
    (/** @type {unknown[]} */ ...args) => {
      const undo = subscribe(...args);
      const end = () => void (undos.delete(end) && undo());
      undos.add(end);
      return end;
    };
  const subscriptions = Object.entries(SUBSCRIPTIONS).map(([name, subscribe]) => [name, remembering(subscribe)]);
  return {
    layer: { ...Object.fromEntries(subscriptions), ...READERS },
    close() {
      together([...undos])();
      updateImports();
    },
  };
}
