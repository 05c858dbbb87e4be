// Answers `process.cwd()` with another name of the project, another for each place that asks, and sees what is done with it.
import fs from "node:fs";
import { join, normalize } from "node:path";
import { currentCall } from "./parts.mjs";
import { context, directFrames, packageFrames, report } from "./sightings.mjs";

/**
 * A link, or on Windows, where that takes a right, the same path in another mixture of capitals and small letters.
 * @param {string} project
 * @param {number} index
 */
function anotherName(project, index) {
  const { folder, isElsewhere } = context.settings;
  if (process.platform === "win32") {
    let bits = index + 1;
    const flipped = (/** @type {string} */ letter) => {
      const isFlipped = bits % 2 === 1;
      bits >>= 1;
      return isFlipped ? letter.toUpperCase() : letter;
    };
    return context.slashed(project).replace(/[a-z]/g, flipped);
  }
  const link = join(folder, `elsewhere-${index}-`);
  if (isElsewhere) fs.symlinkSync(project, link);
  return link;
}

export class Decoys {
  /** By the frame that asked. @type {Map<string, string>} */
  #decoys = new Map();
  /** What the package has used, from each decoy and from the project. @type {Map<string, Set<string>>} */
  #uses = new Map();

  constructor() {
    const { isElsewhere } = context.settings;
    context.around(process, "cwd", (_process, cwd) => {
      // While it loads, a package has no context to ask.
      const frames = currentCall.getStore() ? directFrames("node:path") : [];
      const [real, site] = [cwd(), frames[0]];
      if (site === undefined || real !== context.config.cwd) return real;
      const decoy = this.#decoys.get(site) ?? anotherName(real, this.#decoys.size);
      report({ kind: "askedForCwd", decoy, frames });
      this.#decoys.set(site, decoy);
      return isElsewhere ? normalize(decoy) : real;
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
   * @param {unknown} given
   * @param {boolean} countsAlone Whether to name the folder itself is to use it.
   */
  #note(given, countsAlone) {
    if (typeof given !== "string") return;
    const [path, project] = [context.slashed(given), context.slashed(context.config.cwd)];
    const folder = [...this.#decoys.values(), project].find((one) => path.includes(one));
    const inside = folder && path.slice(path.indexOf(folder) + folder.length + 1);
    if (!folder || !(inside || countsAlone) || packageFrames().length === 0) return;
    this.#uses.set(folder, (this.#uses.get(folder) ?? new Set()).add(inside ?? ""));
  }

  reportUses() {
    const ofProject = this.#uses.get(context.slashed(context.config.cwd));
    for (const decoy of this.#decoys.values()) {
      for (const path of this.#uses.get(decoy) ?? [])
        report({ kind: "usedDecoy", decoy, path, isRepeated: ofProject?.has(path) === true });
    }
  }
}
