// Has vitest run the tests that a change to an extension concerns. Pi loads that, so vitest's own graph lacks it.
import { existsSync } from "node:fs";
import { normalize } from "node:path";
import type { TestSpecification, Vitest } from "vitest/node" with { "resolution-mode": "import" };
import { HarnessFailure } from "../failure.js";
import { UNKNOWN } from "../witnesses.js";
import { LOADED } from "./hooks.js";
import { isWithin, mayAffect } from "./named-files.js";

const LEARN_INTERVAL_MS = 250;

const joined = new WeakSet<object>();

/** For `vitest related` and `--changed`, which choose before any test has run. */
export function findRelatedTests(vitest: Vitest): void {
  if (!vitest.config.related && !vitest.config.changed) return;
  type Filter = (all: TestSpecification[]) => Promise<TestSpecification[]>;
  // No public hook takes part in that choice.
  const chooser: { filterTestsBySource?: Filter } | undefined = Reflect.get(vitest, "specifications");
  const choose = chooser?.filterTestsBySource?.bind(chooser);
  if (!chooser || !choose) {
    const cause = `pi-harness cannot tell vitest ${vitest.version} which tests load a changed extension`;
    throw new HarnessFailure("setup", `${cause}: run all tests`);
  }
  if (joined.has(chooser)) return;
  joined.add(chooser);
  chooser.filterTestsBySource = async (all) => {
    const chosen = new Set(await choose(all));
    // vitest spells every path with slashes.
    const changed = (vitest.config.related ?? []).map(normalize);
    return all.filter((test) => chosen.has(test) || changed.some(mayAffect(normalize(test.moduleId), process.cwd())));
  };
}

/** For watch mode, in which each test file says what its Pis really loaded. */
export function rerunOnChanges(vitest: Vitest): void {
  const { watcher } = vitest.vite;
  if (joined.has(watcher)) return;
  joined.add(watcher);
  /** A run of only some of a file's tests loads less, so nothing is forgotten. */
  const known = new Map<string, Set<string>>();

  function learn(): void {
    for (const { filepath, meta } of vitest.state.getFiles()) {
      const loaded = known.get(filepath) ?? new Set();
      const news = ((Reflect.get(meta, LOADED) ?? []) as string[])
        .map((path) => (path === UNKNOWN ? path : normalize(path)))
        .filter((path) => !loaded.has(path));
      for (const path of news) loaded.add(path);
      known.set(filepath, loaded);
      const outside = news.filter(
        (path) => !isWithin(path, normalize(vitest.config.root)) && !path.includes("node_modules"),
      );
      watcher.add(outside.filter((path) => existsSync(path)));
    }
  }

  function onChange(file: string): void {
    const changed = normalize(file);
    if (vitest.state.getFilepaths().some((test) => normalize(test) === changed)) return;
    learn();
    for (const [test, loaded] of known) {
      const isConcerned =
        loaded.size > 0 && !loaded.has(UNKNOWN)
          ? [...loaded].some((path) => isWithin(changed, path))
          : mayAffect(normalize(test), process.cwd())(changed) || loaded.has(changed);
      // To vitest, it is then the test file that has changed.
      if (isConcerned && existsSync(test)) watcher.emit("change", test);
    }
  }

  for (const event of ["change", "add", "unlink"]) watcher.on(event, onChange);
  // Files outside the root have to be watched before they change.
  setInterval(learn, LEARN_INTERVAL_MS).unref();
}
