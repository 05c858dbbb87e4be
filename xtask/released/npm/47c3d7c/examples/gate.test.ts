import { calls, says, startPi, when } from "pi-harness";
import { expect, test } from "vitest";

test("asks before sudo", async () => {
  await using pi = await startPi({
    extensions: ["{{pi}}/examples/extensions/permission-gate.ts"], // yours: "src/index.ts"
    mockUI: { select: "No" },
  });
  await pi.run(when("Clean up", [calls("bash", { command: "sudo rm -r build" }), says("Stopped.")]));
  expect(pi.record.toolCalls[0]?.outcome).toBe("blocked");
});
