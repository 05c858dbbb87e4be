// The screen, the keys and the event bus in TypeScript.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { advance, createTestSession, press, startPi, typeText, when } from "pi-harness";
import { extension } from "./support.mjs";

const PANEL = join(process.env.REPOSITORY, "harness-cli/tests/cases/ext/panel.ts");

test("the screen has its text, its styles and its cursor, and the short forms drive it", async (t) => {
  const pi = await startPi({ mode: "tui", extensions: [PANEL], clock: "2030-01-01T00:00:00Z" });
  t.after(() => pi.close());
  await pi.run(when("/panel"));
  assert.deepEqual([pi.screen.styleOf("Press y").bold, pi.screen.rows.length], [true, 24]);
  assert.throws(() => pi.screen.styleOf("Press n"), /no row of the screen has "Press n"/);
  await pi.run(press("y"), typeText("hello"), advance(5));
  const { text, rows, cursor } = pi.screen;
  assert.match(text, /"yes"/);
  assert.equal(text, pi.record.screen);
  const row = rows[cursor[0]].map((part) => part.text).join("");
  assert.equal(row.slice(0, cursor[1]).trim(), "hello");
});

test("a line that is too wide is a warning where Pi clips it, and a failure with the setting that it names", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const extensions = [
    extension(`const wide = () => ({ render: (width: number) => ["界".repeat(width / 2 + 1)], invalidate() {} });
      export default (pi: any) => {
        pi.registerCommand("wide", { handler: async (_: string, ctx: any) => ctx.ui.setWidget("w", wide) });
        pi.registerCommand("overlay", { handler: (_: string, ctx: any) => ctx.ui.custom(wide, { overlay: true }) });
      };`),
  ];
  const pi = await startPi({ mode: "tui", extensions, settings: { tuiMode: "fullscreen" } });
  await pi.run(when("/wide"), when("/overlay")).finally(() => pi.close());
  const warnings = warn.mock.calls.map((call) => call.arguments[0]).join("\n");
  assert.equal(warn.mock.callCount(), 1, warnings);
  assert.match(
    warnings,
    /`render:widget:w` drew a line of 82 columns on a terminal of 80.*\nin .*ext\.ts\n.*tuiMode: "regular"/,
  );
  const strict = await startPi({ mode: "tui", extensions, settings: { tuiMode: "regular" } });
  await assert.rejects(
    strict.run(when("/wide")).finally(() => strict.close()),
    /exceeds terminal width/,
  );
});

test("a function answers for a component, and only a test that asks has the bus in its snapshot", async (t) => {
  const pi = await startPi({ extensions: [PANEL], mockUI: { custom: async () => ({ type: "say" }) } });
  t.after(() => pi.close());
  await pi.run(when("/panel"));
  assert.deepEqual(pi.record.ui[1].args, ['{"type":"say"}']);
  assert.throws(() => pi.screen, /session mode has no screen/);
  assert.deepEqual([pi.snapshot().bus, pi.transcript().includes("loaded")], [undefined, false]);
  assert.deepEqual(pi.snapshot({ bus: true }).bus, [{ channel: "loaded", data: { early: true } }]);
  assert.match(pi.transcript({ bus: true }), /^bus +loaded \{"early":true\}/);
  await assert.rejects(startPi({ agentDir: "../../out" }), /the agent folder `..\/..\/out` would be outside/);

  const guest = await createTestSession({ extensions: [PANEL], mockUI: { custom: "mocked" } });
  await guest
    .run(when("/panel", [], { expect: { ui: { $last: { args: ['"mocked"'] } }, bus: [] } }))
    .finally(guest.close);
});
