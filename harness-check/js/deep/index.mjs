// What the probe adds when the package's tools and commands are run: containment, and more to watch.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { currentCall } from "../parts.mjs";
import { context, report } from "../sightings.mjs";
import { moveHome, noteAccess, watchEnvironment, watchedPaths } from "./accesses.mjs";
import { prepareToWatchErrors, watchCaughtErrors } from "./caught.mjs";
import { Coverage } from "./coverage.mjs";
import { containDatabases, containFiles } from "./files.mjs";
import { oblige } from "./made-up.mjs";
import { StandIns } from "./programs.mjs";
import { Screen } from "./screen.mjs";
import { watchShapes } from "./shapes.mjs";
import { containSockets } from "./sockets.mjs";
import { drawTranscript } from "./transcript.mjs";
import { Work } from "./work.mjs";

/** @typedef {import("../probe.generated.js").Containment} Containment */
/** @typedef {import("../../../harness-driver/js/node/layer.mjs").Layer} Layer */

/** How often a host looks whether all the session's work has ended, a millisecond apart. */
const MOST_LOOKS = 60;
/** Three hosts and a fresh process together stay under 2 GB. */
const MOST_RESIDENT_BYTES = 470e6;

/**
 * Contains one thread.
 * @param {Layer} layer
 * @param {Containment} containment
 */
export function contain(layer, containment) {
  containFiles(layer, containment.writable, noteAccess);
  containSockets(layer);
  return new StandIns(layer, containment);
}

/** What the probe takes from the bridge's modules, which lie in another folder of the cache. @type {any} */
let bridge;

export class Deep {
  /** @type {import("../../../harness-driver/js/node/creations.mjs").Creation[]} */
  #creations = [];
  /** @type {WeakSet<object>} */
  #drawn = new WeakSet();
  #idleResources = process.getActiveResourcesInfo().length;
  #node;
  #standIns;
  #renderers;
  #stopObliging;
  #hasStarted = false;

  /** @param {Containment} containment */
  static async start(containment) {
    const load = (/** @type {string} */ file) => import(pathToFileURL(join(containment.bridge, file)).href);
    bridge ??= Object.assign(
      {},
      ...(await Promise.all(["node/layer.mjs", "pi/renderers.mjs", "plug-ins/coverage.mjs"].map(load))),
    );
    return new Deep(containment, bridge.openLayer(), bridge.Renderers, bridge.codeStarts);
  }

  /**
   * @param {Containment} containment
   * @param {{ layer: Layer, close: () => void }} node Not the plug-in's, which is closed while the package may still run.
   * @param {typeof import("../../../harness-driver/js/pi/renderers.mjs").Renderers} Renderers
   * @param {import("./coverage.mjs").CodeStarts} codeStarts
   */
  constructor(containment, node, Renderers, codeStarts) {
    const isWarm = context.config.mode === "session";
    this.#node = node;
    containDatabases(bridge.openLayer().layer);
    this.#standIns = contain(node.layer, containment);
    this.work = new Work(this.#standIns, containment, () => currentCall.getStore()?.number);
    this.screen = isWarm ? new Screen() : undefined;
    /** @type {ConstructorParameters<typeof Renderers>[0]} */
    const onError = ({ event, error, stack }) => context.report({ renderError: { event, error, stack } });
    this.#renderers = isWarm ? new Renderers(onError, () => []) : undefined;
    this.#stopObliging = containment.isObliging ? oblige(containment.texts) : undefined;
    this.coverage = isWarm ? new Coverage(codeStarts, containment.knownSources) : undefined;
    prepareToWatchErrors();
    context.around(context.pi.DefaultResourceLoader.prototype, "reload", (_loader, reload) => {
      // A loader of the package's own may fail by the package's slip.
      if (!context.isExtensionCode(context.directCaller())) watchCaughtErrors(false);
      return reload().finally(() => this.#hasStarted && watchCaughtErrors(true));
    });
    if (isWarm && !containment.isObliging) watchShapes();
    if (containment.hasOtherHome) moveHome();
    watchedPaths.clear();
    Object.assign(process.env, containment.variables);
    watchEnvironment();
    if (isWarm) node.layer.watchCreations((creation) => void this.#creations.push(creation));
  }

  /** @param {import("@earendil-works/pi-coding-agent").AgentSession} session */
  sessionStarts(session) {
    if (context.settings.mode === "tui" && !this.#drawn.has(session)) drawTranscript(session, this.#renderers);
    this.#drawn.add(session);
    this.#hasStarted = true;
    watchCaughtErrors(true);
  }

  reportWatchers() {
    for (const path of watchedPaths) report({ kind: "watcherFired", path });
  }

  reportPrograms() {
    for (const program of this.#standIns.describe(this.#standIns.slow.keys())) report({ kind: "leftRunning", program });
  }

  /** Lifts the containment, but only once none of the package's code can run again. Else the host is spent. */
  async restore() {
    this.#stopObliging?.();
    watchCaughtErrors(false);
    this.#node.layer.aroundWorkers(() => {
      throw new Error("the session has ended");
    });
    for (let looks = 0; looks < MOST_LOOKS; looks++) {
      this.#standIns.kill();
      for (const creation of this.#creations) stop(creation);
      await (looks === 0 ? new Promise(setImmediate) : sleep(1));
      // The wait itself is listed until its turn is over.
      await new Promise(setImmediate);
      this.#creations = this.#creations.filter((creation) => creation.isLive());
      const others = process.getActiveResourcesInfo().filter((name) => name !== "Immediate");
      if (this.#creations.length > 0 || others.length > this.#idleResources) continue;
      if (process.memoryUsage.rss() > MOST_RESIDENT_BYTES) break;
      return this.#node.close();
    }
    context.report({ spent: this.#creations[0]?.what ?? "it is busy, or has grown too large" });
  }
}

/** @param {import("../../../harness-driver/js/node/creations.mjs").Creation} creation */
function stop({ stop, target, isLive }) {
  if (!isLive()) return;
  const handle = Object(target);
  (stop ?? handle.destroy ?? handle.terminate ?? handle.close)?.call(handle);
}
