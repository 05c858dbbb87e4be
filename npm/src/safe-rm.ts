import { rmSync } from "node:fs";

/** Removes a file, forgiving one that is missing, locked or busy. */
export function safeRmSync(filePath: string): void {
  try {
    rmSync(filePath, { force: true });
  } catch (error) {
    if (!["EPERM", "EBUSY"].includes(String((error as NodeJS.ErrnoException).code))) throw error;
  }
}
