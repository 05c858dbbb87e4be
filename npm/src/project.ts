// Finds and imports the Pi of the project under test.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import nodeModule from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { HarnessFailure } from "./failure.js";
import type { PiModule } from "./guest.js";

const PI = "@earendil-works/pi-coding-agent";
const OLD_NAME = "@mariozechner/pi-coding-agent";
const INSTALL = `install it with \`npm install -D ${PI}\``;
const OLDEST_NODE = "22.19.0";
/** Node's usual folder, found before a test can change `TMPDIR`. */
const COMPILE_CACHE = join(tmpdir(), "node-compile-cache");

export const isNodeNewEnough = (): boolean =>
  process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0;

function installedAbove(start: string, name: string): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    const found = join(folder, "node_modules", name);
    if (existsSync(join(found, "package.json"))) return realpathSync(found);
    if (folder === dirname(folder)) return undefined;
  }
}

/** The folder of the Pi that `testFile` would import. */
export function findPi(testFile: string | undefined): string {
  const file = testFile?.startsWith("file:") ? fileURLToPath(testFile) : testFile;
  const starts = [...(file ? [dirname(file)] : []), process.cwd(), __dirname];
  const find = (name: string) => starts.map((start) => installedAbove(start, name)).find(Boolean);
  const found = find(PI);
  if (found) return found;
  const old = find(OLD_NAME);
  if (old)
    throw new HarnessFailure(
      "setup",
      `this project has ${OLD_NAME} (in ${old}), which is now called ${PI}: ${INSTALL}`,
    );
  throw new HarnessFailure(
    "setup",
    `createTestSession runs the project's own Pi, and there is no ${PI} in node_modules: ${INSTALL}`,
  );
}

export function requireNewEnoughNode(): void {
  if (process.versions.bun || isNodeNewEnough()) return;
  const text = `createTestSession runs Pi in this process, which is Node ${process.versions.node}`;
  throw new HarnessFailure(
    "setup",
    `${text}: install Node ${OLDEST_NODE} or later, or use startPi, which finds its own`,
  );
}

/** Pi's main entry, as a test gets it: the bundle has other classes. */
export async function importPi(folder: string): Promise<PiModule> {
  // Each test file compiles Pi again otherwise. V8 measures the coverage of cached code less exactly.
  if (!process.env.NODE_V8_COVERAGE) nodeModule.enableCompileCache?.(COMPILE_CACHE);
  const { exports, main } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return import(pathToFileURL(join(folder, exports?.["."]?.import ?? main)).href);
}

/** Saves what Node has compiled. It would do so at its exit, but test runners kill their workers. */
export function saveCompiled(): void {
  nodeModule.flushCompileCache?.();
}
