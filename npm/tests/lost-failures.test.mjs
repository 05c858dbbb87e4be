// No failure gets lost, whatever a test forgets and whichever runner runs it.
//
// One Pi is enough: these follow a verdict from the engine to the runner's exit code.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUN, exits, folderWith, JEST, MODULES, OLDEST_BUN, OTHER_RUNNERS, VITEST } from "./support.mjs";

const EXTENSION = `export default (pi: any) => {
  pi.registerCommand("throw", { handler: async (what: string) => { throw new Error("the command of " + what); } });
  pi.on("session_shutdown", () => {
    if (process.env.BREAK) throw new Error("the shutdown of " + process.env.BREAK);
  });
};`;

const NAMES = "{ calls, createMcpFixture, createTestSession, says, startPi, when }";
const open = (name) => `await startPi({ extensions: ["ext.ts"], env: { BREAK: "${name}" } })`;
const prompt = (name) => `await (await createTestSession({ extensions: ["ext.ts"] })).session.prompt("/throw ${name}")`;
const tests = (...bodies) => bodies.map((body) => `test("it", async () => { ${body}; }, 60_000);`).join("\n");
const under = (runner, ...bodies) =>
  `import { expect, test } from "${runner}"; import ${NAMES} from "pi-harness";\n${tests(...bodies)}`;

const run = (code, program, args, files) => exits(code, program, args, folderWith({ "ext.ts": EXTENSION, ...files }));

function assertNames(output, ...failures) {
  for (const failure of failures) assert.ok(output.includes(failure), `no "${failure}" in ${output}`);
}

test("vitest with no plug-in fails on what was never awaited or closed", async () => {
  const output = await run(1, process.execPath, [VITEST, "run"], {
    "vitest.config.ts": "export default {};",
    "a.test.ts": under(
      "vitest",
      open("an open Pi"),
      prompt("an open session"),
      `(await createTestSession()).run(when("Go", [says("One."), says("Never asked for.")]))`,
      `(${open("a hasty close")}).close()`,
    ),
  });
  assertNames(output, "threw: the shutdown of an open Pi", "threw: the command of an open session");
  assertNames(output, "playbook-unconsumed", "threw: the shutdown of a hasty close");
});

test("an assertion or a slip in any stand-in for a tool fails the test, and a plain error is the tool's", async () => {
  const source = `import { expect, test } from "vitest"; import ${NAMES} from "pi-harness";
    const slips = {
      "a snapshot": () => expect(1).toMatchInlineSnapshot(\`2\`),
      "a misspelt matcher": () => expect(1).toBee(1),
      "an assertion": () => expect(1).toBe(2),
    };
    const turn = (more) => when("Go", [calls("bash", { command: "ls" }, more), says("Done.")]);
    const callFixture = ({ url }) => fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "find", arguments: {} } }),
    }).then((response) => response.text());
    const plain = () => { throw Object.assign(new RangeError("disk full"), { code: "ENOSPC" }); };
    for (const start of [startPi, createTestSession]) {
      for (const [name, bash] of Object.entries(slips)) test("fails on " + name, async () => {
        await using pi = await start({ mockTools: { bash } });
        await pi.run(turn());
      });
      test("passes", async () => {
        await using pi = await start({ mockTools: { bash: plain } });
        await pi.run(turn({ expect: { outcome: "threw", text: "disk full" } }));
      });
    }
    test("fails in a fixture that is never closed", async () => {
      await callFixture(await createMcpFixture({ tools: { find: { result: slips["an assertion"] } } }));
    });
    test("passes", async () => {
      await using fixture = await createMcpFixture({ tools: { find: { result: plain } } });
      expect(await callFixture(fixture)).toContain("disk full");
    });`;
  const output = await run(1, process.execPath, [VITEST, "run", "--reporter=verbose"], {
    "vitest.config.ts": "export default { test: { testTimeout: 60_000 } };",
    "a.test.ts": source,
  });
  assert.match(output, /7 failed \| 3 passed/);
  assert.doesNotMatch(output, /✓.*fails|×.*passes/);
});

for (const [name, bun] of Object.entries({ newest: BUN, oldest: OLDEST_BUN })) {
  test(`the ${name} Bun fails on what was never closed, or prints it where it cannot`, async () => {
    const file = (name) => under("bun:test", open(name), prompt(name));
    const output = await run(1, bun, ["test"], { "a.test.ts": file("a"), "b.test.ts": file("b") });
    assertNames(output, ...["a", "b"].flatMap((name) => [`the shutdown of ${name}\n`, `the command of ${name}\n`]));
    assert.equal(output.match(/too late to fail the run/g)?.length, 1, output);
  });
}

test("with the package preloaded, Bun fails on it in any file", async () => {
  const files = { "a.test.ts": under("bun:test", open("a")), "b.test.ts": under("bun:test", open("b")) };
  const output = await run(1, BUN, ["test", "--preload", "pi-harness"], files);
  assertNames(output, "threw: the shutdown of a", "threw: the shutdown of b");
  assert.doesNotMatch(output, /too late/);
});

test("Jest fails on a session that was never closed", async () => {
  const output = await run(1, process.execPath, [JEST], {
    "package.json": "{}",
    "a.test.js": `const ${NAMES} = require("pi-harness");\n${tests(open("an open Pi"))}`,
  });
  assertNames(output, "threw: the shutdown of an open Pi");
});

test("node:test fails on it even when it forces the exit", async () => {
  const file = (...bodies) => under("node:test", ...bodies).replace("expect, ", "");
  const output = await run(1, process.execPath, ["--test", "--test-force-exit"], {
    "a.test.mjs": file(open("an open Pi"), prompt("an open session")),
    "b.test.mjs": file(`(${open("a hasty close")}).close()`),
  });
  assertNames(output, "threw: the shutdown of an open Pi", "threw: the command of an open session");
  assertNames(output, "exited before this call had its verdict", "fail 2");
});

for (const [version, folder, key] of [
  ["3.0", join(OTHER_RUNNERS, "vitest"), "workspace"],
  ["5", join(MODULES, "vitest"), "projects"],
]) {
  test(`a plug-in in the root config of vitest ${version} serves its projects, and its minimum holds`, async () => {
    const project = folderWith({
      "ext.ts": `export default (pi: any) => pi.on("agent_end", () => {\n  console.log("never");\n});`,
      "vitest.config.ts": `import { piHarness } from "pi-harness/vitest";
        export default { plugins: [piHarness({ coverageMin: 100 })], test: { ${key}: [{ test: { name: "unit" } }] } };`,
      "a.test.ts": under("vitest", `await (await startPi({ extensions: ["ext.ts"] })).close()`),
    });
    mkdirSync(join(project, "node_modules"));
    symlinkSync(folder, join(project, "node_modules/vitest"));
    cpSync(join(MODULES, "pi-harness"), join(project, "node_modules/pi-harness"), { recursive: true });
    const output = await exits(1, process.execPath, [join(folder, "vitest.mjs"), "run"], project);
    assert.match(output, /1 passed[\s\S]*ext\.ts .*[1-9]\/\d[\s\S]*below the minimum of 100%/);
  });
}
