// Answers `process.cwd()` with a link to the project, another for each place that asks, and sees what is done with it.
import fs from "node:fs";
import { join } from "node:path";
import { currentCall } from "./parts.mjs";
import { context, directFrames, packageFrames, report } from "./sightings.mjs";

export class Decoys {
  /** By the frame that asked. @type {Map<string, string>} */
  #decoys = new Map();
  /** What the package has used, from each decoy and from the project. @type {Map<string, Set<string>>} */
  #uses = new Map();

  constructor() {
    const { folder, isElsewhere } = context.settings;
    context.around(process, "cwd", (_process, cwd) => {
      // While it loads, a package has no context to ask.
      const frames = currentCall.getStore() ? directFrames("node:path") : [];
      const [real, site] = [cwd(), frames[0]];
      if (site === undefined || real !== context.config.cwd) return real;
      const decoy = this.#decoys.get(site) ?? join(folder, `elsewhere-${this.#decoys.size}-`);
      report({ kind: "askedForCwd", decoy, frames });
      if (isElsewhere && !this.#decoys.has(site)) fs.symlinkSync(real, decoy);
      this.#decoys.set(site, decoy);
      return isElsewhere ? decoy : real;
    });
    if (!isElsewhere) return;
    context.aroundFiles(({ operation, args, roles }, proceed) => {
      for (const path of args.slice(0, roles.length)) this.#note(path, operation.endsWith("dir"));
      return proceed();
    });
    context.aroundPrograms(({ cwd, args }, proceed) => {
      for (const path of [cwd, ...args]) this.#note(path, true);
      return proceed();
    });
  }

  /**
   * @param {unknown} path
   * @param {boolean} countsAlone Whether to name the folder itself is to use it.
   */
  #note(path, countsAlone) {
    if (typeof path !== "string") return;
    const folder = [...this.#decoys.values(), context.config.cwd].find((one) => path.includes(one));
    const inside = folder && path.slice(path.indexOf(folder) + folder.length + 1);
    if (!folder || !(inside || countsAlone) || packageFrames().length === 0) return;
    this.#uses.set(folder, (this.#uses.get(folder) ?? new Set()).add(inside ?? ""));
  }

  reportUses() {
    const ofProject = this.#uses.get(context.config.cwd);
    for (const decoy of this.#decoys.values()) {
      for (const path of this.#uses.get(decoy) ?? [])
        report({ kind: "usedDecoy", decoy, path, isRepeated: ofProject?.has(path) === true });
    }
  }
}
