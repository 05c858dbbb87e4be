// What an author sees under vitest: failures, reruns and the report.
//
// One Pi is enough: these follow vitest, and read nothing that differs between versions of Pi.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BINARY, exits, folderWith, start, VITEST } from "./support.mjs";

const config = (options = "", test = "") => `import { piHarness } from "pi-harness/vitest";
  export default { plugins: [piHarness(${options})], test: { testTimeout: 60_000, ${test} } };`;
const HEAD = `import { calls, createTestSession, says, startPi, when } from "pi-harness"; import { expect, test } from "vitest";`;
const vitest = (code, folder, ...args) => exits(code, process.execPath, [VITEST, ...args], folder);

test("a failure shows the test's own error first, with the conversation and the screen, and so does the report", async () => {
  const folder = folderWith({
    "vitest.config.ts": config(`{ html: "out/report.html", coverage: true, coverageExclude: "helpers" }`),
    "helpers/label.ts": `export const label = "Press <y>";`,
    "ext.ts": `import { label } from "./helpers/label.ts";
      export default (pi: any) => pi.registerTool({ name: "pick", label: "", description: "", parameters: { type: "object" },
        async execute(...args: any[]) {
          const answer = await args[4].ui.custom((_: any, theme: any) => ({ render: () => [theme.fg("error", label)], invalidate() {} }));
          if (answer === "never")
            console.log("unreached");
          return { content: [] };
        } });`,
    "a.test.ts": `${HEAD}
      test("an open component", async () => {
        await using pi = await startPi({ extensions: ["ext.ts"], mode: "tui" });
        await pi.run(when("Go", [calls("pick"), says("OK.")]));
        expect({ mine: 1 }, "my own").toEqual({ mine: 2 });
      });
      test("a plain assertion", async () => {
        await using t = await createTestSession();
        await t.run(when("Knock", [says("Who is there?")]));
        expect.fail("plainly");
      });
      test("passes", () => startPi().then((pi) => pi.close()));`,
  });
  const output = await vitest(1, folder, "run");
  assert.doesNotMatch(output, /SuppressedError/);
  assert.match(
    output,
    /AssertionError: my own.*\+ +"mine": 1.*user +Go.*Press <y>.*a\.test\.ts:5:.*playbook-unconsumed.*waiting for keys/s,
  );
  assert.match(output, /AssertionError: plainly\s+In Pi:\s+user +Knock\s+model +Who is there\?/);
  assert.match(output, /\next\.ts +\d.* 6\nAll files/);
  const page = readFileSync(join(folder, "out/report.html"), "utf8");
  assert.match(
    page,
    /1 passed, 2 failed.*an open component.*my own.*class="terminal".*color:[^>]*>Press &#60;y&#62;.*passes/s,
  );
  assert.match(page, /class="missed"> +console\.log/);
  assert.doesNotMatch(page, /export const label/);
});

const WATCHED = {
  "src/a.ts": `import { word } from "./word.js"; export default (pi: any) => pi.registerCommand(word, { handler() {} });`,
  "src/word.ts": `export const word = "one";`,
  "src/b.ts": `export default (pi: any) => pi.registerCommand("one", { handler() {} });`,
  ...Object.fromEntries(
    ["a", "b"].map((name) => [
      `tests/${name}.test.ts`,
      `${HEAD} test("loads", async () => {
        await using pi = await startPi({ extensions: ["src/${name}.ts"] });
        expect(pi.record.commands).toEqual(["one"]);
      });`,
    ]),
  ),
};

test("watch mode reruns the tests whose Pi loaded a changed file, and no others", async (t) => {
  const folder = folderWith({ ...WATCHED, "vitest.config.ts": config() });
  const watching = start(process.execPath, [VITEST, "--watch", "--reporter=verbose"], folder);
  t.after(() => watching.kill());
  const nextRun = () =>
    new Promise((resolve, reject) => {
      let output = "";
      const take = (chunk) => {
        output += chunk;
        if (!/Waiting for file changes|Watching for file changes/.test(output)) return;
        watching.stdout.off("data", take);
        resolve(output);
      };
      watching.stdout.on("data", take);
      watching.ended.then((ended) => reject(new Error(ended.output)));
    });
  assert.match(await nextRun(), /2 passed/);
  for (const [word, verdict] of [
    [`"two"`, /1 failed \(1\)/],
    ["(", /1 failed \(1\)/],
    [`"one"`, /1 passed \(1\)/],
  ]) {
    const ran = nextRun();
    writeFileSync(join(folder, "src/word.ts"), `export const word = ${word};`);
    assert.match(await ran, verdict);
    assert.doesNotMatch(await ran, /b\.test\.ts/);
  }
});

const RELATED = {
  ...WATCHED,
  "tests/computed.test.ts": `${HEAD} const name = "b"; test("it", () => startPi({ extensions: [\`src/\${name}.ts\`] }).then((pi) => pi.close()));`,
  "tests/plain.test.ts": `import { test } from "vitest"; test("src/a.ts", () => {});`,
};
const ran = (output) => [...new Set(output.match(/\w+(?=\.test\.ts)/g))].sort();

test("`related` finds the tests of an extension before any has run", async () => {
  const folder = folderWith({
    ...RELATED,
    "vitest.config.ts": config("", `projects: [{ test: { name: "unit", testTimeout: 60_000 } }]`),
  });
  assert.deepEqual(ran(await vitest(0, folder, "related", "--run", "--reporter=verbose", "src/word.ts")), [
    "a",
    "computed",
  ]);
});

test("the changes in a repository find the tests of an extension", async () => {
  const repository = folderWith({ ...RELATED, ".gitignore": "node_modules", "vitest.config.ts": config() });
  await exits(
    0,
    "sh",
    ["-c", "git init -q && git add . && git -c user.name=a -c user.email=a@b.test commit -qm a && echo >> src/b.ts"],
    repository,
  );
  assert.deepEqual(ran(await vitest(0, repository, "run", "--changed", "--reporter=verbose")), ["b", "computed"]);
});

test("`record --typescript` writes a test that passes until the extension changes, and `init` keeps a config", async () => {
  const echo = (text) => `import { copyFileSync } from "node:fs";
    export default (pi: any) => {
      pi.registerTool({ name: "echo", label: "", description: "", parameters: { type: "object" },
        execute: async (_: string, input: any) => ({ content: [{ type: "text", text: ${text} }] }) });
      pi.on("session_shutdown", (_: any, ctx: any) => process.env.LOG && copyFileSync(ctx.sessionManager.getSessionFile(), process.env.LOG));
    };`;
  const folder = folderWith({
    "package.json": `{ "devDependencies": { "vitest": "*" } }`,
    "vitest.config.ts": "export default {};",
    "src/index.ts": echo("JSON.stringify(input)"),
    "a.pi.yaml": `{ extensions: [src/index.ts], env: { LOG: "{{dir}}/log.jsonl" },
      script: [{ when: '\`\${a}\` "b"', then: [{ calls: echo, with: { "": 1, a-b: '\\{{cwd}}' } }, { says: "*/" }] }] }`,
  });
  await exits(0, BINARY, ["test"], folder);
  const record = (code, out) =>
    exits(code, BINARY, ["record", "log.jsonl", "-e", "src/index.ts", "--typescript", "-o", out], folder);
  assert.match(await record(2, "a.pi.yml"), /must end in \.ts/);
  assert.match(await record(0, "tests/seen.test.ts"), /Run it with: npx vitest tests\/seen\.test\.ts/);
  assert.match(
    readFileSync(join(folder, "tests/seen.test.ts"), "utf8"),
    /await using pi.*"src\/index\.ts".*when\(.*calls\("echo"/s,
  );
  assert.match(
    await exits(0, BINARY, ["init", "src/index.ts", "--typescript"], folder),
    /add the plug-in to vitest\.config\.ts/,
  );
  assert.match(await vitest(0, folder, "run"), /2 passed/);
  writeFileSync(join(folder, "src/index.ts"), echo(`"other"`));
  assert.match(await vitest(1, folder, "run", "seen"), /the call's text was `other`/);
});

test("`check --save --typescript` writes a test that fails until the fault is fixed", async () => {
  const hook = (body) => `export default (pi: any) => pi.on("agent_end", () => { ${body} });`;
  const folder = folderWith({
    "package.json": `{ "name": "a", "version": "1.0.0", "pi": { "extensions": ["index.ts"] }, "scripts": { "test": "vitest" } }`,
    "vitest.config.ts": config(),
    "index.ts": hook(`throw new Error("broken");`),
  });
  assert.match(
    await exits(1, BINARY, ["check", "--save", "found", "--typescript"], folder),
    /wrote found\/hook-error\.test\.ts/,
  );
  assert.deepEqual(readdirSync(join(folder, "found")), ["hook-error.test.ts"]);
  assert.match(await vitest(1, folder, "run"), /threw: broken/);
  writeFileSync(join(folder, "index.ts"), hook(""));
  await vitest(0, folder, "run");
});
