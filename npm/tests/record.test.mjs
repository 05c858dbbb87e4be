// The record in TypeScript is whole, although it travels packed.
import assert from "node:assert/strict";
import { test } from "node:test";
import { calls, createTestSession, says, startPi, when } from "pi-harness";
import { extension } from "./support.mjs";

test("each request is what the model was sent, also after the conversation has changed", async () => {
  const pi = await startPi({ mockTools: { bash: "ok" }, settings: { compaction: { keepRecentTokens: 1 } } });
  const sent = [];
  const onRequest = (request) => sent.push(request);
  const turn = (prompt) =>
    when(prompt, [calls("bash", { command: prompt }, { onRequest }), says("OK.", { onRequest })]);
  await pi.run(
    turn("a"),
    turn("b"),
    { do: "fork" },
    turn("c"),
    { do: "compact" },
    turn("d"),
    { do: "newSession" },
    turn("e"),
  );
  const { requests } = await pi.close();
  assert.equal(sent.length, 10);
  assert.deepEqual(requests, sent);
  assert.equal(JSON.stringify(requests), JSON.stringify(sent));
});

test("half a character gets through in both directions", async () => {
  const [half, kept] = ["a🎉".slice(0, 2), "a\ufffd"];
  for (const start of [startPi, createTestSession]) {
    const pi = await start({ mockTools: { bash: () => ({ content: half, details: { [half]: half } }) } });
    const expect = { input: { command: half }, text: half, details: { [kept]: kept } };
    await pi.run(
      when(half, [calls("bash", { command: half }, { expect }), says(half, { sees: { text: { $contains: kept } } })]),
    );
    await pi.close();
  }
});

test("the lists that no mock fills show what really happened, and stay out of snapshots", async () => {
  const pi = await startPi({
    extensions: [
      extension(`export default (pi: any) => pi.registerCommand("go", { async handler() {
        await pi.exec("true", ["a"]);
        await fetch("http://127.0.0.1:2/x").catch(() => {});
        setInterval(() => {}, 5000).unref();
      } });`),
    ],
  });
  await pi.run(when("/go"));
  const { spawns, http, leaks } = pi.record;
  assert.deepEqual([spawns[0].command, spawns[0].args, http[0].url], ["true", ["a"], "http://127.0.0.1:2/x"]);
  assert.deepEqual([leaks[0].what, leaks[0].stillRunning], ["an interval of 5000 ms", true]);
  assert.deepEqual([pi.snapshot().spawns, pi.snapshot().http, pi.transcript()], [[], [], "user   /go"]);
  assert.deepEqual((await pi.close()).leaks.map(Object.keys), [["kind", "what", "at"]]);
});

test("nobody answers what an open component goes on to ask when the test ends", async () => {
  const ask = `async (ctx: any) => (await ctx.ui.custom(() => ({ render: () => ["Press y"], invalidate() {} }))) ?? ctx.ui.select("Sure?", ["delete"])`;
  const file = extension(`const ask = ${ask};
    export default (pi: any) => {
      pi.registerCommand("ask", { handler: (_: string, ctx: any) => ask(ctx) });
      pi.registerTool({ name: "ask", label: "", description: "", parameters: { type: "object" },
        execute: async (...args: any[]) => ({ content: [], details: { answer: await ask(args[4]) } }) });
      pi.on("session_shutdown", (_: any, ctx: any) => ctx.ui.input("Last words?"));
    };`);
  for (const turn of [when("Go", [calls("ask")]), when("/ask")]) {
    const pi = await startPi({ mode: "tui", extensions: [file], mockUI: { input: "bye" } });
    await pi.run(turn);
    const { ui } = await pi.close();
    assert.deepEqual(ui.map(({ returnValue }) => returnValue).filter(Boolean), ["bye"]);
  }
});
