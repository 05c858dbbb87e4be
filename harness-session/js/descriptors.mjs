// Notices the files that a session leaves open. One may hold a lock, as a database does.
import fs from "node:fs";

// Kept from the start, since an extension may replace them.
const { readdirSync, fstatSync } = fs;

const IS_WINDOWS = process.platform === "win32";
/** Windows lists none, but it too gives out the lowest number that is free. */
const LOWEST = Array.from({ length: 32 }, (_, number) => number);

/** Node opens descriptors of other kinds for itself as it goes, and sockets are followed as handles. */
function openFiles() {
  return (IS_WINDOWS ? LOWEST : readdirSync("/dev/fd")).flatMap((descriptor) => {
    try {
      const found = fstatSync(Number(descriptor));
      const isFile = found.isFile() || found.isDirectory() || found.isFIFO() || found.isCharacterDevice();
      return isFile ? `${descriptor} ${found.dev} ${found.ino}` : [];
    } catch {
      // It is free, or was the one that read the list.
      return [];
    }
  });
}

export class Descriptors {
  #atFirst = openFiles();
  /** @type {import("node:sqlite").DatabaseSync[]} */
  #databases = [];

  /** @param {import("../../harness-driver/js/node/layer.mjs").Layer} layer */
  constructor(layer) {
    // There a database has no descriptor.
    if (IS_WINDOWS) layer.aroundDatabases((_call, open) => this.#databases[this.#databases.push(open()) - 1]);
  }

  /** @returns {string | null} What has changed. Closing a file would not do, since its owner may close it again. */
  check() {
    const now = openFiles();
    const hasDatabase = this.#databases.splice(0).some((database) => database.isOpen);
    if (hasDatabase || now.some((file) => !this.#atFirst.includes(file))) return "a file or a database was left open";
    return now.length < this.#atFirst.length ? "a descriptor of the host's was closed" : null;
  }
}
