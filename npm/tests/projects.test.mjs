// `check` and `verify` in projects of each package manager, and on a repository.
import assert from "node:assert/strict";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { BINARY, BUN, exits, folderWith, MODULES, notOnWindows } from "./support.mjs";

const TOOLS = join(process.env.REPOSITORY, "xtask/js/node_modules/.bin");
const env = { PATH: [dirname(process.execPath), dirname(BUN), TOOLS, process.env.PATH].join(delimiter) };
const THROWS = `import { word } from "shared";\nexport default (pi) => pi.on("turn_end", () => { throw new Error(word); });`;

function workspace(files, shared = {}) {
  const root = folderWith({
    ...files,
    "packages/shared/package.json": JSON.stringify({
      name: "shared",
      version: "0.0.0-unpublished",
      type: "module",
      main: "index.js",
      ...shared,
    }),
    "packages/shared/index.js": `export const word = "from the sibling";`,
    "packages/ext/package.json": JSON.stringify({
      name: "ext",
      version: "1.0.0",
      pi: { extensions: ["index.ts"] },
      dependencies: { shared: "workspace:*" },
    }),
    "packages/ext/index.ts": THROWS,
  });
  mkdirSync(join(root, "packages/ext/node_modules"));
  symlinkSync("../../shared", join(root, "packages/ext/node_modules/shared"));
  return join(root, "packages/ext");
}

const FOUND = /threw: from the sibling\n\s+at index\.ts:2/;
const PNPM = { "package.json": "{}", "pnpm-workspace.yaml": "packages: [packages/*]\ncatalog: { typebox: '*' }" };

test("a pnpm workspace is packed with its siblings and its catalog", async () => {
  const folder = workspace(PNPM, { peerDependencies: { typebox: "catalog:" } });
  assert.match(await exits(1, BINARY, ["verify"], folder, env), FOUND);
  assert.match(await exits(1, BINARY, ["verify", "--npm", "pnpm"], folder, env), FOUND);
  assert.match(await exits(2, BINARY, ["verify"], workspace(PNPM, { private: true }), env), /`shared` is private/);
  const without = { PATH: `${dirname(process.execPath)}:${folderWith({})}` };
  assert.match(
    await exits(2, BINARY, ["verify"], folder, without),
    /npm cannot pack the `workspace:` dependencies.*pnpm is not on PATH/,
  );
});

test("a bun workspace is packed with its siblings", async () => {
  const folder = workspace({ "package.json": JSON.stringify({ workspaces: ["packages/*"] }) });
  await exits(0, BUN, ["install"], join(folder, "../.."), env);
  assert.match(await exits(1, BINARY, ["verify"], folder, env), FOUND);
});

const PLAIN = {
  "package.json": JSON.stringify({ name: "plain", version: "1.0.0" }),
  "extensions/a.ts": "export default () => {};",
};

test("a project of Yarn's is packed by Yarn", async () => {
  const manifest = JSON.stringify({
    name: "plain",
    version: "1.0.0",
    scripts: { prepack: "echo $npm_config_user_agent > agent" },
  });
  const folder = folderWith({ ...PLAIN, "package.json": manifest, "yarn.lock": "" });
  await exits(0, BINARY, ["verify", "--extensions", "1"], folder, env);
  assert.match(await exits(0, "cat", ["agent"], folder), /^yarn/);
});

test(
  "a version manager's npm, which works only in the project, is passed over",
  notOnWindows("its shim is a script for `sh`"),
  async () => {
    const shims = folderWith({ npm: "#!/bin/sh\nexit 126" });
    chmodSync(join(shims, "npm"), 0o755);
    await exits(0, BINARY, ["verify", "--pi", join(MODULES, "..")], folderWith(PLAIN), {
      PATH: `${shims}:${env.PATH}`,
    });
  },
);

test("a repository is cloned at its reference", async () => {
  const folder = folderWith(PLAIN);
  const commit = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm";
  await exits(
    0,
    "sh",
    ["-c", `git init -q && ${commit} one && git tag v1 && cp extensions/a.ts extensions/b.ts && ${commit} two`],
    folder,
  );
  await exits(0, BINARY, ["verify", `git:${folder}@v1`, "--extensions", "1"], MODULES);
  await exits(0, BINARY, ["verify", `git:file://${folder}`, "--extensions", "2"], MODULES);
  assert.match(await exits(2, BINARY, ["check", `git:${folder}@v9`], MODULES), /checking out v9 failed: git exited/);
});
