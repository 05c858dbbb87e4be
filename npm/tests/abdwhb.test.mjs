// The entry point for abdwhb's fork, and nested calls in both.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as pi from "@earendil-works/pi-coding-agent";
import * as ours from "pi-harness";
import { calls, createMcpFixture, createTestSession, says, when } from "pi-harness/abdwhb";
import { text, tool } from "./support.mjs";

const names = (list) => list.map(({ toolName }) => toolName);

test("close cuts a run short, and a session that has ended takes nothing", async () => {
  const started = Promise.withResolvers();
  const wait = (_id, _input, signal) => {
    started.resolve();
    return new Promise((resolve) => signal.addEventListener("abort", () => resolve(text("aborted"))));
  };
  const t = await createTestSession({ extensionFactories: [(api) => api.registerTool(tool("wait", wait))] });
  const cut = assert.rejects(t.run(when("Go", [calls("wait"), says("Done.")])), /Playbook not fully consumed/);
  await started.promise;
  await assert.rejects(t.run(when("Go")), /already active/);
  await Promise.all([t.close(), t.close(), cut]);
  await assert.rejects(t.run(when("Go")), /closed/);
  const other = await createTestSession();
  other.dispose();
  await assert.rejects(other.close(), /disposed before close/);
});

test("a call that Pi rejects is a warning, and a failure under `strict`", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  const turn = when("Go", [calls("read", {}), says("Done.")]);
  const [lenient, strict] = [await createTestSession(), await createTestSession({ strict: true })];
  await lenient.run(turn).finally(lenient.close);
  assert.match(warn.mock.calls[0].arguments[0], /Pi rejected the call of `read`/);
  await assert.rejects(strict.run(turn).finally(strict.close), /Pi rejected the call of `read`/);
});

// Codemode and MCP came with Pi 1.0.
if (pi.VERSION.startsWith("0.")) {
  test("this Pi has neither codemode nor MCP", () => {
    assert.deepEqual([pi.createCodemodeExtension, pi.createMcpExtension], [undefined, undefined]);
  });
} else {
  const script = (code) => when("Go", [calls("codemode", { code }), says("Done.")]);

  test("a nested call is never called absent, and a mock may have structured content", async () => {
    for (const [open, listed] of [
      [createTestSession, ["codemode", "read"]],
      [ours.createTestSession, ["codemode"]],
    ]) {
      const t = await open({
        extensionFactories: [pi.createCodemodeExtension({ models: false })],
        mockTools: { read: { ...text("a"), structuredContent: { size: 1 } } },
      });
      t.session.setActiveToolsByName(["codemode", "read"]);
      await t.run(script(`await tools.read({ path: "a" });`)).finally(t.close);
      assert.deepEqual([t.events.toolSequence(), names(t.events.toolResults)], [listed, listed.toReversed()]);
      const [[call], [result]] = [t.events.toolCallsFor("read"), t.events.toolResultsFor("read")];
      assert.equal(call.parentToolCallId, t.events.toolResultsFor("codemode")[0].toolCallId);
      assert.deepEqual([result.structuredContent, result.mocked], [{ size: 1 }, true]);
    }
  });

  test("Pi's own client reaches the fixture, whose errors are the tool's and whose assertions are the test's", async () => {
    const entry = (name, response) => ({ tool: { name, inputSchema: { type: "object" } }, response });
    const fixture = createMcpFixture({
      exposure: "direct",
      tools: [
        entry("echo", ({ word }) => ({ content: [{ type: "text", text: word }] })),
        entry("refuse", { error: { code: -32001, message: "not today" } }),
        entry("check", () => assert.equal(1, 2)),
      ],
    });
    const t = await createTestSession({ extensionFactories: [pi.createMcpExtension(fixture.extensionOptions)] });
    const call = (name, expect) =>
      when("Go", [calls(`mcp__fixture__${name}`, { word: "hi" }, { expect }), says("OK.")]);
    await t.run(call("echo", { text: "hi" }), call("refuse", { isError: true, text: { $contains: "not today" } }));
    await assert.rejects(t.run(call("check", { isError: true })), { name: "AssertionError" });
    assert.deepEqual([names(fixture.calls), fixture.closed], [["echo", "refuse", "check"], false]);
    await t.close();
    assert.equal(fixture.closed, true);
  });
}
