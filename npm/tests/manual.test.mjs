// The TypeScript that the README and the manual show.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exits, folderWith, VITEST } from "./support.mjs";

test("each block that starts with a file's name passes, and the tutorial reaches its coverage", async () => {
  const pages = ["README.md", "docs/typescript.md", "docs/tutorial.md"];
  const text = pages.map((page) => readFileSync(join(process.env.REPOSITORY, page), "utf8")).join("");
  const files = Object.fromEntries([...text.matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)].map((found) => found.slice(1)));
  files["vitest.config.ts"] = files["vitest.config.ts"].replace("piHarness()", "piHarness({ coverage: true })");

  const output = await exits(0, process.execPath, [VITEST, "run"], folderWith(files));

  assert.match(output, /Tests +5 passed/);
  assert.match(output, /src\/weather\.ts +100\.0%/);
});
