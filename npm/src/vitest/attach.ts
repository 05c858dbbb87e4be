// Joins a running vitest to the shared engine.
import { join } from "node:path";
import type { TestProject } from "vitest/node" with { "resolution-mode": "import" };
import { SHARED_ENGINE } from "../binary.js";
import { IS_REPORTED, IS_WATCHED } from "../witnesses.js";
import { rerunOnChanges } from "./changes.js";
import type { SharedEngine } from "./shared-engine.js";

export const SETUP_FILE = join(__dirname, "setup.mjs");

/** What a root config sets up, the projects below it get too. */
export async function attach(project: TestProject, engine: SharedEngine): Promise<void> {
  const { vitest } = project;
  const served = project === vitest.getRootProject() ? vitest.projects : [project];
  const { [IS_REPORTED]: isReported } = project.config.env;
  const switches = { ...(isReported && { [IS_REPORTED]: "1" }), ...(vitest.config.watch && { [IS_WATCHED]: "1" }) };
  if (vitest.config.watch) rerunOnChanges(vitest);
  for (const { config } of served.filter(({ config }) => !config.browser?.enabled)) {
    config.env = { [SHARED_ENGINE]: await engine.address, ...config.env, ...switches };
    if (!config.setupFiles.includes(SETUP_FILE)) config.setupFiles.unshift(SETUP_FILE);
  }
}
