// Nothing that a test passes is ignored in silence.
//
// One Pi is enough: all of it is refused or decided outside Pi.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  calls,
  createMcpFixture,
  createMockPi,
  createTestSession,
  says,
  startPi,
  verifySandboxInstall,
  when,
} from "pi-harness";
import { piHarness } from "pi-harness/vitest";

const refused = (attempt, message) => assert.rejects(async () => attempt(), { name: "HarnessFailure", message });
const nothing = () => {};

test("an unknown option, a stray argument and a value that JSON would drop are refused", async () => {
  const find = { result: "x" };
  for (const [attempt, message] of [
    [() => piHarness({ coveragemin: 100 }), /unknown key `coveragemin`.*did you mean `coverageMin`/],
    [() => piHarness({ coverageMin: "most" }), /takes a percentage/],
    [() => createMcpFixture({ tools: { find }, exposure: "direct" }), /unknown key `exposure`/],
    [() => createMcpFixture({ tools: { find: { ...find, title: "x" } } }), /`title` in the MCP tool `find`/],
    [() => createMcpFixture({ tools: { find: { result: { content: [], details: 1 } } } }), /`details` in the result/],
    [() => createMcpFixture({ tools: [] }), /pi-harness\/abdwhb/],
    [() => verifySandboxInstall({ packageDir: ".", expects: {} }), /unknown key `expects`/],
    [() => createMockPi({ output: "x" }), /too many arguments/],
    [() => createMockPi().onCall({ output: nothing }), /a function cannot stand here/],
    [() => when("Go", says("One.")), /as a list/],
    [() => when("Go", [], { then: [says("One.")] }), /takes `then` as an argument of its own/],
    [() => calls("bash", {}, nothing), /last argument of `calls` must be an object/],
    [() => calls("bash").then(nothing, nothing), /too many arguments/],
    [() => startPi("index.ts"), /must be an object/],
    [
      () => startPi({ mockHttp: [{ json: nothing }] }),
      /a function cannot stand here.*\n--> options.mockHttp\[0\].json/,
    ],
    [() => startPi({ mockHttp: [{ body: nothing }] }), /a function cannot stand here/],
    [() => startPi({ settings: { a: { b: nothing } } }), /a function cannot stand here.*\n--> options.settings.a.b/],
    [() => startPi({ mockHttp: [{ json: { a: new Map() } }] }), /not a Map/],
    [() => startPi({ timeoutMs: Infinity }), /JSON cannot carry Infinity/],
    [
      () => startPi({ mockHttp: [{ body: "x".repeat(50e6) }] }),
      /^invalid: this is over the limit.* 32 MiB.*\n--> options.mockHttp\[0\].body/,
    ],
    [() => startPi({ mockHttp: [{ body: "x".repeat(70e6) }] }), /over the limit of 64 MiB/],
    [() => createTestSession({ mockUI: false }), /`mockUI` must be an object/],
  ])
    await refused(attempt, message);
});

test("every callback of a call runs, in order, and a function in a mock's result is refused", async (t) => {
  const pi = await startPi({ mockTools: { bash: ["ok", () => ({ content: "x", details: { nothing } })] } });
  t.after(() => pi.close());
  const ran = [];
  const call = calls("bash", { command: "ls" }, { onResult: () => ran.push(1) });
  await pi.run(when("Go", [call.then(async () => ran.push(2)).then(() => ran.push(3)), ...["Done."].map(says)]));
  assert.deepEqual(ran, [1, 2, 3]);
  await refused(() => pi.run(when("Go", [call, says("Done.")])), /in what this function returned: a function cannot/);
});

test("createTestSession refuses a late mock and a field that it cannot see, and its advice can be followed", async () => {
  const mockTools = {};
  const fail = () => Promise.reject(new Error("no"));
  const t = await createTestSession({
    mockTools,
    extensionFactories: [
      (pi) => {
        pi.registerCommand("throw", { handler: fail });
        pi.registerTool({ name: "t", label: "t", description: "t", parameters: { type: "object" }, execute: fail });
      },
    ],
  });
  await refused(() => t.run(when("/throw", [], { expect: { http: [] } })), /has no `http`: use `startPi`/);
  await refused(() => t.run(when("Go", [calls("t"), says("Done.")])), /or set `propagateErrors: false`/);
  await refused(
    () => t.run(when("/throw")),
    /describe it in the turn: `when\(prompt, replies, \{ expect: \{ extensionErrors/,
  );
  await t.run(when("/throw", [], { expect: { extensionErrors: [{ error: "no" }] } }));
  mockTools.bash = "late";
  await refused(() => t.run(when("/throw")), /`bash` was added to `mockTools` after the session started/);
  await t.session.prompt("/throw");
  await refused(
    t.dispose,
    /^extension-error: .* threw: no\nin .*\nif that is intended, expect the next `run`, `close` or `dispose`/,
  );
});
