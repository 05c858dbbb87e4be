import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { AgentSession } from "@earendil-works/pi-coding-agent";
import { calls, createTestSession, says, when } from "pi-harness";
import { example, folderWith, text, tool } from "./support.mjs";

const ls = () => when("Go", [calls("bash", { command: "ls" }), says("Done.")]);
const withFactory = (factory, options) => createTestSession({ extensionFactories: [factory], ...options });

test("the session is the project's own, and the process is left alone", async () => {
  const before = [{ ...process.env }, process.cwd()];
  const t = await createTestSession({
    extensions: [example("permission-gate.ts")],
    mockTools: { bash: "{{cwd}}" },
    mockUI: { select: "No" },
  });
  let id;
  await t.run(
    when("Go", [
      calls("bash", { command: "ls" }).then((result) => (id = result.toolCallId)),
      calls("bash", () => ({ command: `sudo ${id}` })),
      says("Done."),
    ]),
  );
  assert.ok(t.session instanceof AgentSession);
  assert.deepEqual(t.events.blockedCalls(), [
    {
      step: 1,
      toolName: "bash",
      input: { command: "sudo playbook-tc-1" },
      blocked: true,
      blockReason: "Blocked by user",
    },
  ]);
  assert.deepEqual(
    t.events.toolResults.map(({ text, mocked, isError }) => [text, mocked, isError]),
    [
      ["{{cwd}}", true, false],
      ["Blocked by user", false, true],
    ],
  );
  assert.equal(t.events.uiCallsFor("select")[0].returnValue, "No");
  assert.equal(t.events.messages.at(-1), t.session.messages.at(-1));
  assert.deepEqual(t.playbook, { consumed: 3, remaining: 0 });
  t.dispose();
  assert.deepEqual([{ ...process.env }, process.cwd()], before);
  assert.deepEqual([existsSync(t.cwd), t.events.toolSequence()], [false, ["bash", "bash"]]);
});

test("only close fires the shutdown", async () => {
  const ends = [];
  for (const end of ["dispose", "close"]) {
    const t = await withFactory((pi) => pi.on("session_shutdown", () => void ends.push(end)));
    await t[end]();
    t.dispose();
  }
  assert.deepEqual(ends, ["close"]);
});

test("extensions in the folder are discovered, may require Pi, and leave the folder in place", async () => {
  const source = `const { VERSION } = require("@earendil-works/pi-coding-agent");
    export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.setStatus(ctx.ui.theme.fg("accent", typeof VERSION)));`;
  const cwd = folderWith({
    ".pi/extensions/found.ts": source,
    "src/named.ts": `export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.notify(ctx.cwd));`,
  });
  const t = await createTestSession({ cwd, extensions: ["src/named.ts"] });
  assert.deepEqual(t.events.ui.map(({ args }) => args).sort(), [
    [cwd, undefined],
    ["string", undefined],
  ]);
  t.dispose();
  assert.ok(existsSync(join(cwd, "src")));
});

test("a test may use the session by itself, and reads are current", async (context) => {
  context.mock.method(console, "warn", () => {});
  const details = new Map();
  const t = await withFactory((pi) => pi.registerTool(tool("mine", async () => ({ ...text("real"), details }))));
  await t.run(when("Go", [calls("mine"), says("Done.")]));
  assert.equal(t.events.toolResultsFor("mine")[0].details, details);
  assert.equal((await t.session.getToolDefinition("mine").execute("id", {})).content[0].text, "real");
  await t.session.prompt("Unscripted");
  assert.match(t.session.getLastAssistantText(), /PLAYBOOK EXHAUSTED/);

  const [asked, answer] = t.events.messages.filter(({ role }) => role === "assistant");
  const own = [{ ...asked, content: [{ ...asked.content[0], id: "own" }] }, answer];
  t.session.agent.streamFunction = () => {
    const message = own.shift();
    return Object.assign(
      (async function* () {
        yield { type: "done", message };
      })(),
      { result: async () => message },
    );
  };
  await t.session.prompt("With a model of its own");
  assert.deepEqual(
    t.events.toolResults.map(({ toolCallId }) => toolCallId),
    ["playbook-tc-1", "own"],
  );
  t.dispose();
});

test("fake timers, a replaced fetch and a replaced key neither stall nor reach the model", async (context) => {
  context.mock.timers.enable();
  const fetch = context.mock.method(globalThis, "fetch", () => assert.fail("the model used the test's fetch"));
  const t = await createTestSession({ mockTools: { bash: "x".repeat(200_000) } });
  t.session.modelRuntime.getAuth = async () => ({ auth: { apiKey: "the test's" } });
  await t.run(ls());
  assert.equal(fetch.mock.callCount(), 0);
  t.dispose();
});

test("a real provider whose key is in the environment is never asked", async (context) => {
  process.env.GROQ_API_KEY = "the user's";
  context.after(() => delete process.env.GROQ_API_KEY);
  const fetch = context.mock.method(globalThis, "fetch", () => assert.fail("a request left"));
  const t = await createTestSession();
  await t.session.setModel(t.session.modelRuntime.getModels("groq")[0]);
  await t.run(when("Hi", [says("Scripted.")]));
  assert.deepEqual([t.session.getLastAssistantText(), fetch.mock.callCount()], ["Scripted.", 0]);
  t.dispose();
});

test("what would hide a bug fails", async () => {
  const fails = () => {
    throw new Error("no luck");
  };
  for (const [factory, turn, failure] of [
    [
      () => {},
      when("Go", [says("One."), says("Two.")]),
      { kind: "playbook-unconsumed", message: /^Playbook not fully consumed/ },
    ],
    [(pi) => pi.on("agent_end", fails), when("Go", [says("One.")]), { kind: "extension-error", message: /no luck/ }],
    [(pi) => pi.registerTool(tool("bad", fails)), when("Go", [calls("bad"), says("Oh.")]), { kind: "tool-error" }],
    [() => {}, when("Go", [calls("unknown"), says("Oh.")]), { kind: "tool-error" }],
    [
      () => {},
      when("Go", [calls("bash", { command: "true" }).then(() => assert.equal(1, 2)), says("Oh.")]),
      assert.AssertionError,
    ],
  ]) {
    const t = await withFactory(factory);
    await assert.rejects(t.run(turn), failure);
    t.dispose();
  }
  await assert.rejects(withFactory(fails), { kind: "load-error", message: /no luck/ });
  await assert.rejects(createTestSession({ mockTool: {} }), { kind: "invalid", message: /did you mean `mockTools`/ });
  await assert.rejects(createTestSession({ mockUI: { confrim: true } }), {
    kind: "invalid",
    message: /did you mean `confirm`/,
  });
  const t = await withFactory((pi) => pi.registerCommand("bad", { handler: fails }));
  await t.session.prompt("/bad");
  assert.throws(t.dispose, { kind: "extension-error" });
});

test("three slips are warnings, and failures under `strict`", async (context) => {
  const warn = context.mock.method(console, "warn", () => {});
  const asks = (pi) =>
    pi.registerCommand("ask", { handler: async (_, ctx) => ctx.ui.notify(await ctx.ui.select("Which?", ["a", "b"])) });
  for (const [options, turn, kind] of [
    [{}, when("Go", []), "playbook-exhausted"],
    [{ mockTools: { absent: "x" } }, when("Go", [says("Done.")]), "unused-mock"],
    [{ mockUI: { select: "c" } }, when("/ask", []), "expectation"],
  ]) {
    const play = async (strict) => {
      const t = await withFactory(asks, { ...options, strict });
      await t.run(turn).finally(t.dispose);
      return t;
    };
    const t = await play(false);
    assert.match(warn.mock.calls.at(-1).arguments[0], new RegExp(`warning: ${kind}`));
    if (kind === "expectation") assert.equal(t.events.uiCallsFor("notify")[0].args[0], "a");
    await assert.rejects(play(true), { kind });
  }
});

test("a mock may act out a failure or change between runs, but its assertions count", async () => {
  const mockTools = { bash: () => Promise.reject(new Error("disk full")) };
  const t = await createTestSession({ mockTools });
  await t.run(ls());
  mockTools.bash = text("better");
  await t.run(ls());
  assert.deepEqual(
    t.events.toolResults.map(({ text, isError }) => [text, isError]),
    [
      ["disk full", true],
      ["better", false],
    ],
  );
  mockTools.bash = ({ command }) => assert.equal(command, "pwd");
  await assert.rejects(t.run(ls()), assert.AssertionError);
  t.dispose();
});

test("sessions run side by side, and dispose cuts a run short", async () => {
  const sessions = await Promise.all(
    ["a", "b", "c"].map((name) => createTestSession({ mockTools: { bash: async () => name } })),
  );
  await Promise.all(sessions.map((t) => t.run(ls())));
  assert.deepEqual(
    sessions.map((t) => t.events.toolResults.map(({ text }) => text)),
    [["a"], ["b"], ["c"]],
  );
  for (const t of sessions) t.dispose();
  const stuck = await createTestSession({ mockTools: { bash: () => new Promise(() => stuck.dispose()) } });
  await assert.rejects(stuck.run(ls()), { message: /this session has ended/ });
});
