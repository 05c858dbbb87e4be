import { calls, says, startPi, when } from "pi-harness";
import { expect, test } from "vitest";

test("gives the temperature", async () => {
  await using pi = await startPi({ extensions: ["src/weather.ts"], mockHttp: [{ json: { celsius: 21 } }] });

  await pi.run(when("Is it warm in Oslo?", [calls("weather", { city: "Oslo" }), says("Quite.")]));

  expect(pi.record.http[0]?.url).toBe("https://weather.example/Oslo");
  expect(pi.record.toolCalls[0]?.text).toBe("21 °C");
});
