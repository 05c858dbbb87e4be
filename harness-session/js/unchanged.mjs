// Keeps what was learnt from files, for as long as they stay the same.
import fs from "node:fs";

// Kept from the start, since an extension may replace them.
const { statSync } = fs;
const { now } = Date;

/** A second change within one tick of a file system's clock leaves the same times. Some count whole seconds. */
const TICK_MS = { fine: 20, coarse: 2000 };

/**
 * Text that any change to a file, or to a folder's list of names, would alter.
 * @param {string} path
 * @returns {string | undefined} Nothing if the path is unreadable, or has changed too lately to tell.
 */
function stampOf(path) {
  try {
    const { dev, ino, size, mtimeMs, ctimeMs } = statSync(path);
    const tick = ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine;
    return now() - ctimeMs > tick ? `${dev} ${ino} ${size} ${mtimeMs} ${ctimeMs}` : undefined;
  } catch {
    return undefined;
  }
}

/** @template Value */
export class ByStamp {
  /** @type {Map<string, Value>} */
  #kept = new Map();

  /**
   * What `learn` gave when the file was last as it is now.
   * @param {string} path
   * @param {() => Value} learn
   * @param {string} [question] Tells apart the things that are learnt from one path.
   */
  get(path, learn, question = "") {
    const stamp = stampOf(path);
    if (stamp === undefined) return learn();
    const key = `${stamp} ${question}`;
    if (!this.#kept.has(key)) this.#kept.set(key, learn());
    return /** @type {Value} */ (this.#kept.get(key));
  }
}
