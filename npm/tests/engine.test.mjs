// The life of the engine, and what is said when there is no way to run.
//
// One Pi is enough: these follow our own process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, readdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { calls, createTestSession, startPi, when } from "pi-harness";
import { BINARY, exits, extension, folderWith, MODULES, notOnWindows, PROJECT, runScript, start } from "./support.mjs";

const IMPORT = `import { calls, createTestSession, says, startPi, when } from "pi-harness";`;

/** The live processes, each as its id, its parent's and its command. */
function processes() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,command="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => /(\d+) +(\d+) +(\S+) +(.*)/.exec(line).slice(1)).filter(([, , state]) => state[0] !== "Z");
}

function descendants(root, all = processes()) {
  return all.filter(([, parent]) => parent === String(root)).flatMap((child) => [child, ...descendants(child[0], all)]);
}

test("an idle engine keeps no process alive, and a session that was never closed still gets its verdict", async () => {
  await runScript(0, `${IMPORT} await (await startPi()).run(when("Hi", [says("Hello.")])); await createTestSession();`);
  assert.match(
    await runScript(1, `${IMPORT} await startPi({ mockTools: { bsah: "x" } });`),
    /never closed[\s\S]*unused-mock/,
  );
});

test("nothing survives a test process that is killed", notOnWindows("it lists processes with `ps`"), async () => {
  const source = `${IMPORT} await startPi(); console.log("up"); setInterval(() => {}, 1000);`;
  const child = start(process.execPath, ["main.mjs"], folderWith({ "main.mjs": source }));
  await once(child.stdout, "data");
  const started = descendants(child.pid).map(([pid]) => pid);
  assert.ok(started.length >= 3, "an engine, a supervisor and a Pi");
  child.kill("SIGKILL");
  // Nothing announces the end of a process that is no child of ours.
  const deadline = Date.now() + 30_000;
  while (processes().some(([pid]) => started.includes(pid))) {
    assert.ok(Date.now() < deadline, "a process survived");
    await setImmediate();
  }
});

test(
  "when the engine dies, every waiting call rejects with the cause, and the next test gets another",
  notOnWindows("it lists processes with `ps`"),
  async () => {
    const arrivals = [Promise.withResolvers(), Promise.withResolvers()];
    const stuck = ({ resolve }) => ({ mockTools: { bash: () => new Promise(() => resolve()) } });
    const sessions = [await startPi(stuck(arrivals[0])), await createTestSession(stuck(arrivals[1]))];
    const runs = sessions.map((session) => session.run(when("Go", [calls("bash", { command: "ls" })])));
    await Promise.all(arrivals.map(({ promise }) => promise));
    process.kill(Number(descendants(process.pid).find(([, , , command]) => command.endsWith(" serve"))[0]), "SIGKILL");
    const death = { kind: "crashed", message: /was killed by SIGKILL/ };
    await Promise.all(runs.map((run) => assert.rejects(run, death)));
    await assert.rejects(sessions[0].close(), death);
    sessions[1].dispose();
    await (await startPi()).close();
  },
);

test(
  "an engine of another version, or none, is named",
  notOnWindows("a script for `sh` plays the engine"),
  async () => {
    const other = join(folderWith({ engine: `#!/bin/sh\necho '{"version":"9.9.9"}'; cat >/dev/null` }), "engine");
    chmodSync(other, 0o755);
    assert.match(
      await runScript(1, `${IMPORT} await startPi();`, { PI_HARNESS_BINARY: other }),
      /its version is 9\.9\.9, and this package's is/,
    );
    const blocking = `import { createMockPi } from "pi-harness"; createMockPi();`;
    assert.match(await runScript(1, blocking, { PI_HARNESS_BINARY: `${other}-gone` }), /engine-gone cannot be run/);
  },
);

test("a listening engine takes nothing without its token, and ends with its input", async () => {
  const engine = start(BINARY, ["serve", "--listen"]);
  const { path, token } = JSON.parse((await once(engine.stdout, "data"))[0]);
  const request = `${JSON.stringify({ request: { id: 1, request: { release: { id: 1 } } } })}\n`;
  const secondLine = async (first) => {
    const socket = connect(path).setEncoding("utf8");
    socket.write(first + request);
    let text = "";
    for await (const chunk of socket) {
      text += chunk;
      if (text.split("\n").length > 2) break;
    }
    return JSON.parse(text.split("\n")[1]);
  };
  for (const first of ["", `{"token":"guess"}\n`]) assert.match((await secondLine(first)).refused, /token/);
  assert.equal((await secondLine(`${JSON.stringify({ token })}\n`)).outcome.id, 1);
  engine.stdin.end();
  assert.equal((await engine.ended).code, 0);
});

test(
  "a listening engine starts a host before it is asked, and the first test runs in it",
  notOnWindows("it lists processes with `ps`"),
  async () => {
    const engine = start(BINARY, ["serve", "--listen"], PROJECT);
    const address = String((await once(engine.stdout, "data"))[0]);
    const findHost = () => descendants(engine.pid).find(([, , , command]) => command.trim() === "pi");
    while (!findHost()) await setImmediate();
    const [host] = findHost();
    const pid = extension(`export default (pi) => pi.on("session_start", () => pi.appendEntry("pid", process.pid));`);
    const source = `${IMPORT} const pi = await startPi({ extensions: [${JSON.stringify(pid)}] });
    console.log((await pi.close()).entries[0].data);`;
    assert.equal(await runScript(0, source, { PI_HARNESS_ENGINE: address }), `${host}\n`);
    engine.stdin.end();
    assert.deepEqual(await engine.ended, { code: 0, output: address });
  },
);

test("a listening engine installs no Pi that no test has asked for", async () => {
  const cache = folderWith({});
  const engine = start(BINARY, ["serve", "--listen"], "/", { PI_HARNESS_CACHE: cache });
  const address = String((await once(engine.stdout, "data"))[0]);
  const source = `import { createMockPi } from "pi-harness"; console.log(createMockPi().callCount());`;
  assert.equal(await runScript(0, source, { PI_HARNESS_ENGINE: address }), "0\n");
  engine.stdin.end();
  assert.deepEqual(await engine.ended, { code: 0, output: address });
  assert.doesNotMatch(readdirSync(cache).join(" "), /\b(pi|node)-\d/);
});

test("a Pi that is missing, old-named or too old, and a Node that is too old, get what to install", async (t) => {
  const manifest = (name, version) => ({ [`node_modules/${name}/package.json`]: JSON.stringify({ name, version }) });
  const oldNode = `Object.defineProperty(process.versions, "node", { value: "20.1.0" });`;
  const current = "@earendil-works/pi-coding-agent";
  for (const [files, prelude, message] of [
    [{}, "", /there is no @earendil-works.*npm install -D @earendil-works/],
    [
      manifest("@mariozechner/pi-coding-agent", "0.60.0"),
      "",
      /has @mariozechner.*now called.*npm install -D @earendil-works/,
    ],
    [manifest(current, "0.70.0"), "", /Pi 0\.70\.0 is too old[\s\S]*npm install -D @earendil-works/],
    [manifest(current, "1.0.0"), oldNode, /Node 20\.1\.0: install Node 22\.19\.0 or later/],
  ]) {
    const folder = folderWith({ ...files, "main.mjs": `${IMPORT} ${prelude} await createTestSession();` }, tmpdir());
    t.after(() => rmSync(folder, { recursive: true }));
    cpSync(join(MODULES, "pi-harness"), join(folder, "node_modules/pi-harness"), { recursive: true });
    assert.match(await exits(1, process.execPath, ["main.mjs"], folder, { PI_HARNESS_BINARY: BINARY }), message);
  }
});
