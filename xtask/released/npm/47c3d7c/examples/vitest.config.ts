import { piHarness } from "pi-harness/vitest";
import { defineConfig } from "vitest/config";

export default defineConfig({ plugins: [piHarness()], test: { testTimeout: 60_000 } });
