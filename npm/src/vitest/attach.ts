// Joins a running vitest to the shared engine.
import { join } from "node:path";
import type { TestProject } from "vitest/node" with { "resolution-mode": "import" };
import { SHARED_ENGINE } from "../binary.js";
import type { SharedEngine } from "./shared-engine.js";

export const SETUP_FILE = join(__dirname, "setup.mjs");

/** What a root config sets up, the projects below it get too. */
export async function attach(project: TestProject, engine: SharedEngine): Promise<void> {
  const { vitest } = project;
  if (project !== vitest.getRootProject()) return;
  for (const { config } of vitest.projects.filter(({ config }) => !config.browser?.enabled)) {
    config.env = { [SHARED_ENGINE]: await engine.address, ...config.env };
    if (!config.setupFiles.includes(SETUP_FILE)) config.setupFiles.unshift(SETUP_FILE);
  }
}
