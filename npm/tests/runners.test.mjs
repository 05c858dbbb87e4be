// The client under each test runner and module system, and its types.
//
// One Pi is enough: these follow the runners, and other files start Pi both ways on each.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY, BUN, compile, exits, folderWith, MODULES, VITEST } from "./support.mjs";

const GATE = `export default (pi: any) => {
  pi.on("tool_call", ({ input }: any) => {
    if (input.command === "sudo") return { block: true, reason: "never" };
    return undefined;
  });
};`;

const bothKinds = (runner) => `import { expect, test } from "${runner}";
import { calls, createTestSession, says, startPi, when } from "pi-harness";
const turn = when("Go", [calls("bash", { command: "sudo" }), says("Stopped.")]);
test("startPi passes", async () => {
  await using pi = await startPi({ extensions: ["gate.ts"] });
  await pi.run(turn);
  expect(pi.record.toolCalls[0].outcome).toBe("blocked");
}, 60_000);
test("createTestSession passes", async () => {
  await using t = await createTestSession({ extensions: ["gate.ts"] });
  await t.run(turn);
  expect(t.events.blockedCalls()).toHaveLength(1);
}, 60_000);
for (const start of [startPi, createTestSession]) test("fails", async () => {
  await using pi = await start();
  await pi.run(when("Go", [says("One."), says("Left over.")]));
}, 60_000);`;

const vitest = (code, files, ...args) => {
  const folder = folderWith({ "gate.ts": GATE, "vitest.config.ts": "export default {};", ...files });
  return exits(code, process.execPath, [VITEST, "run", ...args], folder).then((output) => ({ output, folder }));
};

for (const pool of ["forks", "threads"]) {
  test(`vitest's ${pool} run both kinds, with fake timers, and show a failure in the test`, async () => {
    const faked = `import { vi } from "vitest"; vi.useFakeTimers(); vi.mock("@earendil-works/pi-ai", () => ({}));`;
    const { output } = await vitest(1, { "a.test.ts": `${faked}\n${bothKinds("vitest")}` }, `--pool=${pool}`);
    assert.match(output, /2 failed \| 2 passed/);
    assert.match(output, /playbook-unconsumed[\s\S]*❯ a\.test\.ts:17/);
  });
}

test("bun runs both kinds", async () => {
  const folder = folderWith({ "gate.ts": GATE, "a.test.ts": bothKinds("bun:test") });
  assert.match(await exits(1, BUN, ["test"], folder), /playbook-unconsumed[\s\S]*2 pass\s+2 fail/);
});

test("the plug-in shares a host between files, closes what is left open, and measures coverage", async () => {
  const file = (
    rest,
  ) => `import { test } from "vitest"; import { appendFileSync } from "node:fs"; import { calls, says, startPi, when } from "pi-harness";
    test("runs", async () => {
      const pi = await startPi({ extensions: ["gate.ts", "pid.ts"], ${rest} });
      await pi.run(when("Go", [calls("bash", { command: "sudo" }), says("Stopped.")]));
      appendFileSync("pids", pi.record.entries[0].data + "\\n");
    }, 60_000);`;
  const files = (options, rest) => ({
    "vitest.config.ts": `import { piHarness } from "pi-harness/vitest"; export default { plugins: [piHarness(${options})], test: { fileParallelism: false } };`,
    "pid.ts": `export default (pi: any) => pi.on("session_start", () => pi.appendEntry("pid", process.pid));`,
    "a.test.ts": file(""),
    "b.test.ts": file(rest),
  });
  const { output, folder } = await vitest(1, files("{ coverageMin: 100 }", ""));
  assert.match(output, /2 passed[\s\S]*gate\.ts .* 4\n[\s\S]*below the minimum of 100%/);
  assert.match(readFileSync(join(folder, "coverage/lcov.info"), "utf8"), /SF:gate\.ts\n[\s\S]*DA:4,0/);
  assert.match(readFileSync(join(folder, "pids"), "utf8"), /^(\d+)\n\1\n$/);
  assert.match((await vitest(1, files("", `mockTools: { bsah: "x" }`))).output, /unused-mock/);
});

test("it works from CommonJS, and under an alias", async () => {
  const folder = folderWith({
    "a.test.cjs": `const { createTestSession, says, startPi, when } = require("@old/pi-test-harness");
      for (const start of [startPi, createTestSession]) require("node:test")("runs", async () => {
        const pi = await start();
        await pi.run(when("Hi", [says("Hello.")]));
        await pi.close();
      });`,
  });
  cpSync(join(MODULES, "pi-harness"), join(folder, "node_modules/@old/pi-test-harness"), { recursive: true });
  assert.match(await exits(0, process.execPath, ["--test"], folder), /pass 2/);
});

test("the types take what is right, and refuse a misspelt key", async () => {
  const wrong = [
    `startPi({ mockTool: {} })`,
    `startPi({ mode: "rcp" })`,
    `pi.run({ do: "relod" })`,
    `pi.run({ when: "Hi", then: [{ say: "x" }] })`,
    `pi.expect({ toolCalls: [{ outcom: "ok" }] })`,
    `pi.expect({ toolCalls: { $contains: { outcome: "blokced" } } })`,
    `pi.record.toolCall`,
    `pi.run({ do: "press" })`,
    `pi.run({ do: "press", keys: "a", text: "b" })`,
    `pi.run({ when: "Hi", ms: 1 })`,
    `pi.run({ do: "wait" })`,
    `says("a", { meanwhile: [{ do: "advance" }] })`,
    `pi.record.screen satisfies string | null`,
    `calls<{ id: number }>("t").then(({ details }) => details.name)`,
    `createTestSession({ mockUI: { confrim: true } })`,
  ];
  const source = `${bothKinds("vitest").replace("[0]", "[0]?")}
    import { piHarness } from "pi-harness/vitest"; import { defineConfig } from "vitest/config";
    defineConfig({ plugins: [piHarness()] });
    const pi = await startPi({ mockTools: { bash: async ({ command }) => \`\${command}\` }, mockUI: { select: (_, options) => options[0] } });
    pi.expect({ toolCalls: { $none: { input: { command: { $contains: "rm" } } } }, messages: { $last: { text: { $matches: "a" } } }, files: { "a": null } });
    const entries: import("pi-harness").Entry[] = [{ do: "wait", ms: 1 }, { do: "fork" }, { when: "a", images: "b" }, { do: "bash", command: "c" }];
    pi.run(...entries, { do: Math.random() ? "reload" : "compact" }, when("a", [says("b", { meanwhile: [{ steer: "c" }, { do: "press", keys: ["d"] }] })]));
    pi.run(when("a", [calls<{ id: number }>("t").then(({ details }) => details.id + 1)]));
    (await startPi<{ id: number }>()).record.toolCalls[0]?.details.id satisfies number | undefined;
    const onTerminal = await startPi({ mode: "tui" });
    onTerminal.record.screen satisfies string;
    onTerminal satisfies import("pi-harness").TestPi;
    (await createTestSession({ extensionFactories: [(api) => void api.on("agent_end", () => {})] })).session.prompt("Hi");
    ${wrong.map((line) => `// @ts-expect-error\n${line};`).join("\n")}`;
  await compile(0, folderWith({ "a.ts": source }));
});

test("init writes a passing test for the project's runner", async () => {
  for (const [manifest, runner, launch] of [
    [{ devDependencies: { vitest: "*" } }, "vitest", [process.execPath, [VITEST, "run"]]],
    [{}, "node:test", [process.execPath, ["--test"]]],
    [{ scripts: { test: "bun test" } }, "bun:test", [BUN, ["test"]]],
  ]) {
    const folder = folderWith({ "index.ts": GATE, "package.json": JSON.stringify({ name: "gate", ...manifest }) });
    const [, written] = /wrote (.*)/.exec(await exits(0, BINARY, ["init", "--typescript"], folder));
    assert.match(
      readFileSync(join(folder, written), "utf8"),
      new RegExp(`from "${runner}".*await using pi.*when\\(.*says\\(`, "s"),
    );
    assert.equal(existsSync(join(folder, "vitest.config.mts")), runner === "vitest");
    assert.match(await exits(0, ...launch, folder), /1 pass|pass 1/);
    assert.match(await exits(2, BINARY, ["init", "--typescript"], folder), /already exists/);
  }
});
