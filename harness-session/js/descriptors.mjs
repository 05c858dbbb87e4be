// Notices the files that a session leaves open. One may hold a lock, as a database does.
import fs from "node:fs";

// Kept from the start, since an extension may replace them.
const { readdirSync, fstatSync } = fs;

/** Node opens descriptors of other kinds for itself as it goes, and sockets are followed as handles. */
function openFiles() {
  return readdirSync("/dev/fd").flatMap((descriptor) => {
    try {
      const found = fstatSync(Number(descriptor));
      const isFile = found.isFile() || found.isDirectory() || found.isFIFO() || found.isCharacterDevice();
      return isFile ? `${descriptor} ${found.dev} ${found.ino}` : [];
    } catch {
      // It was the one that read the list.
      return [];
    }
  });
}

export class Descriptors {
  #atFirst = openFiles();

  /** @returns {string | null} What has changed. Closing a file would not do, since its owner may close it again. */
  check() {
    const now = openFiles();
    if (now.some((file) => !this.#atFirst.includes(file))) return "a file or a database was left open";
    return now.length < this.#atFirst.length ? "a descriptor of the host's was closed" : null;
  }
}
