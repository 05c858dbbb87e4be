// The TypeScript that the README and the manual show.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, exits, folderWith, VITEST } from "./support.mjs";

const { REPOSITORY } = process.env;
const read = (pattern) =>
  globSync(pattern, { cwd: REPOSITORY }).map((page) => [page, readFileSync(join(REPOSITORY, page), "utf8")]);

test("each guide opens with a test", () => {
  const guides = read("docs/guides/*.md");
  assert.ok(guides.length > 5);
  for (const [page, text] of guides)
    assert.match(text.slice(text.indexOf("```")), /^```ts\n\/\/ \S+\.test\.ts\n/, page);
});

test("each block that starts with a file's name compiles and passes, and the tutorial reaches its coverage", async () => {
  const text = read(["README.md", "docs/**/*.md"])
    .map(([, text]) => text)
    .join("");
  const blocks = [...text.matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)].map((found) => found.slice(1));
  const files = Object.fromEntries(blocks);
  assert.equal(Object.keys(files).length, blocks.length, "two blocks have one name");
  files["vitest.config.ts"] = files["vitest.config.ts"].replace("piHarness()", "piHarness({ coverage: true })");
  const folder = folderWith(files);

  const output = await exits(0, process.execPath, [VITEST, "run"], folder);

  assert.match(output, new RegExp(`Tests +${text.match(/^test\(/gm).length} passed`));
  assert.match(output, /src\/weather\.ts +100\.0%/);
  await compile(0, folder, "*.test.ts");
});
