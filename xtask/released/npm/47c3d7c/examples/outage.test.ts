import { calls, says, startPi, when } from "pi-harness";
import { test } from "vitest";

test("tells the model that the service is down", async () => {
  await using pi = await startPi({ extensions: ["src/weather.ts"], mockHttp: [{ status: 503 }] });

  await pi.run(
    when("Is it warm in Oslo?", [
      calls("weather", { city: "Oslo" }, { expect: { isError: true } }),
      says("I cannot tell.", { sees: { text: { $contains: "answered 503" } } }),
    ]),
  );
});
