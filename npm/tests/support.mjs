// Helpers for these tests, which `cargo xtask client` runs in a project that has the packages installed.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const IS_WINDOWS = process.platform === "win32";
const EXE = IS_WINDOWS ? ".exe" : "";
/** The options of a test that cannot run on Windows. */
export const notOnWindows = (reason) => ({ skip: IS_WINDOWS && reason });

export const PROJECT = import.meta.dirname;
export const MODULES = join(PROJECT, "node_modules");
export const PI = join(dirname(fileURLToPath(import.meta.resolve("@earendil-works/pi-coding-agent"))), "..");
export const BINARY = join(MODULES, `pi-harness-${process.platform}-${process.arch}/pi-harness${EXE}`);
export const VITEST = join(MODULES, "vitest/vitest.mjs");
/** Jest, and the oldest vitest and Bun that the manual names. */
export const OTHER_RUNNERS = process.env.OTHER_RUNNERS ?? join(PROJECT, "other-runners");
export const JEST = join(OTHER_RUNNERS, "jest/bin/jest.js");
const bunIn = (modules) => join(modules, "@oven", readdirSync(join(modules, "@oven"))[0], `bin/bun${EXE}`);
export const [BUN, OLDEST_BUN] = [MODULES, OTHER_RUNNERS].map(bunIn);

export const example = (name) => join(PI, "examples/extensions", name);

/** A new folder with these files. By default it is in the project, and so sees its packages. */
export function folderWith(files, parent = PROJECT) {
  const folder = mkdtempSync(join(parent, "case-"));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export const extension = (source) => join(folderWith({ "ext.ts": source }), "ext.ts");

export function start(program, args, cwd, env = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, NODE_TEST_CONTEXT: undefined, NO_COLOR: "1", ...env },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  return Object.assign(child, { ended: once(child, "close").then(([code]) => ({ code, output })) });
}

/** Runs a program to its end, asserts its exit code, and gives what it printed. */
export async function exits(wanted, ...launch) {
  const { code, output } = await start(...launch).ended;
  assert.equal(code, wanted, output);
  return output;
}

/** Type-checks a folder as a strict project would. */
export function compile(wanted, folder, files = "**/*") {
  const strict = { strict: true, noEmit: true, skipLibCheck: true, noErrorTruncation: true };
  const compilerOptions = { ...strict, module: "nodenext", target: "es2022", types: ["node"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, include: [files] }));
  return exits(wanted, process.execPath, [join(MODULES, "typescript/bin/tsc")], folder);
}

export const runScript = (code, source, env) =>
  exits(code, process.execPath, ["main.mjs"], folderWith({ "main.mjs": source }), env);

export const tool = (name, execute) => ({
  name,
  label: name,
  description: name,
  parameters: { type: "object", properties: {} },
  execute,
});

export const text = (words) => ({ content: [{ type: "text", text: words }], details: {} });
