import { calls, createTestSession, says, when } from "pi-harness";
import { expect, test } from "vitest";

test("a hook blocks a command", async () => {
  const t = await createTestSession({
    extensionFactories: [(pi) => pi.on("tool_call", () => ({ block: true, reason: "not today" }))],
    mockTools: { bash: "done" },
  });

  await t.run(when("Clean up", [calls("bash", { command: "rm -r build" }), says("Stopped.")]));

  expect(t.events.blockedCalls()).toHaveLength(1);
  expect(t.session.messages.at(-1)?.role).toBe("assistant");
  await t.close();
});
