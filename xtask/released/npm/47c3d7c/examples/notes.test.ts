import { calls, says, startPi, when } from "pi-harness";
import { expect, test } from "vitest";

test("a note survives a reload", async () => {
  await using pi = await startPi({ extensions: ["{{pi}}/examples/extensions/todo.ts"] });

  await pi.run(
    when("Remember the milk", [calls("todo", { action: "add", text: "milk" }), says("Noted.")]),
    { do: "reload" },
    when("What is left?", [calls("todo", { action: "list" }), says("Milk.")]),
  );

  expect(pi.record.toolCalls[1]?.text).toContain("milk");
  pi.expect({ toolSequence: ["todo", "todo"] });
});
