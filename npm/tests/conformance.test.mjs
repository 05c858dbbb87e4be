// The scenario files with known verdicts get the same ones through `startPi`.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { calls, says, startPi, when } from "pi-harness";
import { extension, PI } from "./support.mjs";

const { parse } = createRequire(join(PI, "package.json"))("yaml");
const CASES = join(process.env.REPOSITORY, "harness-cli/tests/cases");
const MERGED = ["env", "files", "flags", "settings", "mockTools", "mockUI", "mockMcp"];

function scenariosIn(file) {
  const { tests = [{}], ...shared } = parse(readFileSync(file, "utf8"));
  const merged = (own) =>
    MERGED.filter((key) => own[key] && shared[key]).map((key) => [key, { ...shared[key], ...own[key] }]);
  return tests.map((own) => ({ ...shared, ...own, ...Object.fromEntries(merged(own)) }));
}

async function play({ modes, script = [], expect = {}, ...settings }) {
  const pi = await startPi({ ...settings, expect, mode: modes?.[0] });
  const failures = [];
  await pi.run(...script).catch((failure) => failures.push(failure));
  await pi.close().catch((failure) => failures.push(failure));
  if (failures.length > 0) throw failures[0];
}

for (const folder of ["session", "children", "cli", "fail"]) {
  for (const file of readdirSync(join(CASES, folder)).filter((name) => name.endsWith(".pi.yaml"))) {
    test(`${folder}/${file}`, async () => {
      process.chdir(join(CASES, folder));
      for (const scenario of scenariosIn(file)) {
        const played = play({ ...scenario, pi: PI });
        await (folder === "fail" ? assert.rejects(played, { kind: file.split(".")[0] }) : played);
      }
    });
  }
}

test("every mode gives the same calls and messages", async () => {
  const gate = extension(
    `export default (pi) => pi.on("tool_call", ({ input }) => input.command === "sudo" ? { block: true, reason: "never" } : undefined)`,
  );
  const seen = await Promise.all(
    ["session", "rpc", "print", "json", "tui"].map(async (mode) => {
      const pi = await startPi({
        mode,
        pi: PI,
        extensions: [gate],
        mockTools: { bash: async ({ command }) => `ran ${command}` },
      });
      const both = { parallel: [calls("bash", { command: "ls" }), calls("bash", { command: "sudo" })] };
      await pi.run(
        when("One", [{ fails: { status: 429 } }, both, says("First.")]),
        when("Two", [(request) => says(`${request.text.includes("First.")}`)]),
      );
      const { toolCalls, messages, retries } = await pi.close();
      return { calls: toolCalls.map(({ outcome, text }) => [outcome, text]), last: messages.at(-1).text, retries };
    }),
  );
  const wanted = {
    calls: [
      ["ok", "ran ls"],
      ["blocked", "never"],
    ],
    last: "true",
    retries: 1,
  };
  assert.deepEqual(seen, Array(5).fill(wanted));
});
