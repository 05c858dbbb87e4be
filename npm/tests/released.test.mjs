// Programs that were written against a release keep compiling and passing.
//
// One Pi is enough: this guards the client's own interface.
import assert from "node:assert/strict";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, exits, folderWith, VITEST } from "./support.mjs";

const RELEASED = join(process.env.REPOSITORY, "xtask/released/npm");

function copy() {
  const folder = folderWith({});
  cpSync(RELEASED, folder, { recursive: true });
  return folder;
}

test("every export, option and type of each release is still there", async () => {
  await compile(0, copy(), "*/uses.ts");
});

test("the guard names what is lost", async () => {
  const folder = folderWith({});
  cpSync(join(RELEASED, "lost.ts"), join(folder, "lost.ts"));
  const changes = {
    ".start(0).mode": [
      "{ start(options?: { mode?: string; pi?: string }): void }",
      "{ start(options?: { pi?: string }): void }",
    ],
    ".mode = rpc": [`{ mode: "rpc" | "tui" }`, `{ mode: "tui" }`],
    ".start with fewer arguments": ["{ start(a?: string): void }", "{ start(a: string): void }"],
    ".start().cwd": ["{ start(): Promise<{ cwd: string }> }", "{ start(): Promise<{ home: string }> }"],
  };
  const lines = Object.values(changes).map((pair, index) => `type T${index} = Expect<Lost<${pair}>>;`);
  writeFileSync(join(folder, "a.ts"), `import type { Expect, Lost } from "./lost.js";\n${lines.join("\n")}`);
  const output = await compile(2, folder);
  for (const path of Object.keys(changes)) assert.ok(output.includes(`"${path}"`), `no ${path} in ${output}`);
});

for (const release of readdirSync(RELEASED).filter((name) => !name.includes("."))) {
  test(`the examples of ${release} pass`, async () => {
    const output = await exits(0, process.execPath, [VITEST, "run"], join(copy(), release, "examples"));
    assert.match(output, /Tests +[1-9]\d* passed/);
  });
}
