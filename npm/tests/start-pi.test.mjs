import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { calls, says, startPi, when } from "pi-harness";
import { example, extension } from "./support.mjs";

const sudo = () => when("Clean up", [calls("bash", { command: "sudo rm -r build" }), says("Stopped.")]);

async function started(t, options) {
  const pi = await startPi(options);
  t.after(() => pi.close());
  return pi;
}

test("the record, patterns and the transcript are read without waiting, before and after the end", async () => {
  const pi = await startPi({
    extensions: [example("permission-gate.ts")],
    mockUI: { select: async (_title, options) => options[1] },
  });
  await pi.run(sudo(), { do: "reload" });
  assert.equal(pi.record.toolCalls[0].outcome, "blocked");
  pi.expect({ toolSequence: ["bash"], files: { "none.txt": null } });
  assert.match(pi.transcript(), /user +Clean up/);
  assert.equal(pi.snapshot().toolCalls[0].blocked, true);
  assert.equal((await pi.close()).ui[0].returnValue, "No");
  assert.equal(existsSync(pi.cwd), false);
  pi.expect({ ui: { $len: 1 } });
  assert.throws(() => pi.expect({ files: { "none.txt": null } }), {
    kind: "invalid",
    message: /files have been removed/,
  });
  await assert.rejects(pi.run(sudo()), { kind: "invalid", message: /has ended/ });
});

test("a failure has its kind, the key behind it, the transcript, and a stack that starts here", async (t) => {
  const pi = await started(t, { mockTools: { bash: "ok" } });
  const failure = await pi
    .run(when("Go", [calls("bash", { command: "ls" }, { expect: { outcome: "blocked" } }), says("Done.")]))
    .catch((error) => error);
  assert.equal(failure.kind, "expectation");
  assert.match(failure.message, /\n--> entries\[0\]\.then\[0\]\.expect\.outcome\n[\s\S]*user +Go/);
  assert.match(/^\s*at .*/m.exec(failure.stack)[0], /start-pi\.test\.mjs/);
  assert.throws(() => pi.expect({ toolSequence: ["read"] }), { kind: "expectation", message: /pattern\.toolSequence/ });
});

test("a handler's error shows its line, unless a pattern describes it", async (t) => {
  const extensions = [
    extension(`export default (pi) =>\n  pi.on("agent_end", () => { throw new Error("no luck"); });`),
  ];
  const turn = when("Hi", [says("Hello.")]);
  const pi = await started(t, { extensions });
  await assert.rejects(pi.run(turn), { kind: "extension-error", message: /no luck[\s\S]*ext\.ts:2/ });
  await pi.run({ ...turn, more: { expect: { extensionErrors: [{ error: "no luck" }] } } });
  const later = await startPi({ extensions, expect: { toolSequence: [] } });
  await later.run(turn);
  await assert.rejects(later.close(), { kind: "extension-error" });
});

test("functions make arguments, replies and results when they are due", async (t) => {
  const pi = await started(t, {
    mockTools: { bash: ["id 7", async ({ command }) => ({ content: `{{cwd}} ${command}`, details: { n: 1 } })] },
  });
  let id;
  const first = calls("bash", { command: "new" }).then((result) => {
    id = result.text.slice(3);
    pi.expect({ toolSequence: ["bash"] });
  });
  await pi.run(
    when("Go", [
      first,
      async () => calls("bash", async () => ({ command: `show ${id}` })),
      (request) => says(request.messages.at(-1).text),
    ]),
  );
  pi.expect({ toolCalls: { $last: { details: { n: 1 } } } });
  assert.equal(pi.record.messages.at(-1).text, "{{cwd}} show 7");
});

test("what a function throws fails the test as itself", async () => {
  const thrown = new assert.AssertionError({ message: "mine" });
  const throws = () => {
    throw thrown;
  };
  const call = calls("bash", { command: "sudo ls" });
  for (const [options, reply] of [
    [{ mockTools: { bash: throws } }, call],
    [{ mockUI: { select: async () => throws() }, extensions: [example("permission-gate.ts")] }, call],
    [{}, calls("bash", { command: "true" }).then(throws)],
    [{}, calls("bash", throws)],
    [{}, throws],
  ]) {
    const pi = await startPi(options);
    await assert.rejects(pi.run(when("Go", [reply, says("Done.")])), (error) => error === thrown);
    await pi.close();
  }
});

test("a misspelt key or a wrong value is refused, with its place", async (t) => {
  const refused = (message) => ({ kind: "invalid", message });
  await assert.rejects(startPi({ mockTool: {} }), refused(/did you mean `mockTools`\?\n--> options\.mockTool$/));
  await assert.rejects(startPi({ mode: "rcp" }), refused(/did you mean `rpc`/));
  await assert.rejects(startPi({ mode: 3 }), refused(/expected a string$/));
  await assert.rejects(startPi({ script: [] }), refused(/give the entries to `run`/));
  await assert.rejects(startPi({ extensions: ["gone.ts"] }), { kind: "load-error" });
  const pi = await started(t);
  await assert.rejects(pi.run({ when: "Hi", then: [{ say: "x" }] }), refused(/did you mean `says`/));
  await assert.rejects(pi.run({ do: "press", keys: "Enter" }), refused(/`session` mode has no/));
  await pi.run(when("Still usable", [says("Yes.")]));
  assert.throws(() => pi.expect({ toolSequnce: [] }), refused(/did you mean `toolSequence`/));
});

test("a pattern that JSON would empty is refused", async (t) => {
  const pi = await started(t);
  for (const [value, message] of [
    [undefined, /would match anything/],
    [/a/, /\$matches: "a"/],
    [() => true, /cannot hold a Function/],
    [new Map(), /cannot hold a Map/],
    [{ asymmetricMatch() {} }, /only in its own `expect`/],
  ]) {
    assert.throws(() => pi.expect({ stderr: value }), { kind: "invalid", message });
    await assert.rejects(pi.run(when("Hi", [says("x", { sees: { text: value } })])), { kind: "invalid", message });
  }
});

test("the last verdicts come from close", async () => {
  const pi = await startPi({ mockTools: { bsah: "ok" } });
  await assert.rejects(pi[Symbol.asyncDispose](), { kind: "unused-mock", message: /did you mean `bash`/ });
});

test("sessions run side by side, and each takes one call at a time", async (t) => {
  const arrivals = [Promise.withResolvers(), Promise.withResolvers()];
  const sessions = arrivals.map(async (own, index) => {
    const bash = async () => {
      own.resolve();
      await Promise.all(arrivals.map(({ promise }) => promise));
      await assert.rejects(pi.run(when("Too soon")), { message: /still under way/ });
      return `session ${index}`;
    };
    const pi = await started(t, { mockTools: { bash } });
    await pi.run(when("Go", [calls("bash", { command: "ls" }), says("Done.")]));
    return pi.record.toolCalls[0].text;
  });
  assert.deepEqual(await Promise.all(sessions), ["session 0", "session 1"]);
});

test("HTTP, the clock and captures work as in a scenario", async (t) => {
  const poller = `export default (pi) => pi.registerCommand("poll", { handler: (page, ctx) =>
    void setTimeout(async () => ctx.ui.notify(await (await fetch("https://example.test/" + page)).text()), 600_000) })`;
  const pi = await started(t, {
    extensions: [extension(poller)],
    clock: "2030-01-01T09:00:00Z",
    mockHttp: [{ body: "late" }],
    mockTools: { bash: "page 4" },
  });
  await pi.run(when("Which?", [calls("bash", { command: "ls" }, { capture: { page: "\\d" } }), says("Four.")]));
  await pi.run(when("/poll {{page}}"), { do: "advance", ms: 600_000 });
  pi.expect({ http: [{ url: "https://example.test/4" }], ui: [{ args: ["late"] }] });
});
