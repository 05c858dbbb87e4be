import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  calls,
  createMcpFixture,
  createMockPi,
  safeRmSync,
  says,
  ToolBlockedError,
  verifySandboxInstall,
  when,
} from "pi-harness";
import { folderWith, IS_WINDOWS } from "./support.mjs";

test("the fake pi serves a caller that blocks, and leaves PATH as it was", () => {
  const [before, cwd, fake] = [process.env.PATH, folderWith({ "task.md": "Task: from a file" }), createMockPi()];
  fake.install();
  const answer = (...args) => JSON.parse(execFileSync("pi", args, { cwd, shell: IS_WINDOWS })).message.content[0].text;
  assert.equal(answer("-p", "@task.md", "--session-dir", "logs"), "Mock output for: from a file");
  assert.match(readdirSync(join(cwd, "logs"))[0], /^session-/);
  fake.reset();
  fake.onCall({ output: "first", writeFiles: { "out.md": "made" } });
  fake.onCall({ jsonl: ["raw", { type: "x" }], stderr: "oops", exitCode: 3 });
  assert.deepEqual([answer("-p", "a"), readFileSync(join(cwd, "out.md"), "utf8")], ["first", "made"]);
  const { stdout, stderr, status } = spawnSync("pi", ["-p", "b"], { encoding: "utf8", shell: IS_WINDOWS });
  assert.deepEqual([stdout, stderr, status, fake.callCount()], ['raw\n{"type":"x"}\n', "oops\n", 3, 2]);
  assert.throws(() => fake.onCall({ ouptut: "x" }), /Unknown MockPiCall key\(s\): ouptut/);
  fake.uninstall();
  assert.deepEqual([process.env.PATH, existsSync(fake.dir), fake.callCount()], [before, false, 2]);
});

test("the MCP fixture lists its tools, answers and records calls, and stops", async () => {
  const mcp = await createMcpFixture({
    tools: {
      add: {
        inputSchema: { type: "object", required: ["a", "b"] },
        annotations: { readOnlyHint: true },
        result: async ({ a, b }) => `${a + b}`,
      },
      bad: { result: () => Promise.reject(new Error("no luck")) },
    },
  });
  const ask = async (method, params) => {
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    return (
      await fetch(mcp.url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) })
    ).json();
  };
  assert.deepEqual(
    (await ask("tools/list", {})).result.tools.map(({ name, annotations }) => [name, annotations]),
    [
      ["add", { readOnlyHint: true }],
      ["bad", undefined],
    ],
  );
  assert.equal((await ask("tools/call", { name: "add", arguments: { a: 1, b: 2 } })).result.content[0].text, "3");
  assert.deepEqual(mcp.calls, [{ tool: "add", input: { a: 1, b: 2 } }]);
  assert.match((await ask("tools/call", { name: "bad" })).error.message, /no luck/);
  assert.equal((await ask("tools/call", { name: "none" })).error.code, -32602);
  const { result } = await ask("tools/call", { name: "add", arguments: { a: 1 } });
  assert.deepEqual([result.isError, mcp.calls.at(-1)], [true, { tool: "add", input: { a: 1 } }]);
  assert.match(result.content[0].text, /break its inputSchema: "b" is a required property/);
  const misspelt = { tools: { add: { annotations: { readonlyHint: true }, result: "" } } };
  await assert.rejects(createMcpFixture(misspelt), /the MCP tool `add` cannot have `readonlyHint`/);
  await mcp.close();
  await assert.rejects(ask("tools/list", {}));
});

test("a package is installed, compared with what is expected, and played against", async () => {
  const packageDir = folderWith({
    "package.json": JSON.stringify({ name: "greeter", version: "1.0.0", pi: { extensions: ["index.ts"] } }),
    "index.ts": `export default (pi) => pi.registerTool({ name: "greet", label: "g", description: "Greets",
      parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "Hello" }] }) })`,
  });
  const { loaded, smoke } = await verifySandboxInstall({
    packageDir,
    expect: { tools: ["greet"] },
    smoke: { script: [when("Hi", [calls("greet"), says("Done.")])] },
  });
  assert.deepEqual(loaded, { extensions: 1, extensionErrors: [], tools: ["greet"], skills: 0 });
  assert.equal(smoke.events.toolResults[0].text, "Hello");
  const wrong = verifySandboxInstall({ packageDir, expect: { extensions: 5, tools: ["x"] } });
  await assert.rejects(wrong, /Expected 5 extension\(s\), got 1\n.*Expected tool "x" not found/);
  await assert.rejects(verifySandboxInstall({ packageDir, expect: { tool: ["x"] } }), /unknown field `tool`/);
  await assert.rejects(verifySandboxInstall({ packageDir: folderWith({}) }), /No package.json/);
});

test("the small helpers behave as suites expect", () => {
  const folder = folderWith({ "state.db": "" });
  for (const _ of [1, 2]) safeRmSync(join(folder, "state.db"));
  assert.deepEqual(readdirSync(folder), []);
  assert.throws(() => safeRmSync(folder), { code: "ERR_FS_EISDIR" });
  const { name, toolBlocked, message } = new ToolBlockedError("no");
  assert.deepEqual([name, toolBlocked, message], ["ToolBlockedError", true, "no"]);
});
