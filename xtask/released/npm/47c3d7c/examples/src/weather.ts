import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

export default function (pi: ExtensionAPI) {
  pi.registerTool({
    name: "weather",
    label: "Weather",
    description: "Gives the temperature in a city",
    parameters: Type.Object({ city: Type.String() }),
    async execute(_id, { city }, signal) {
      const response = await fetch(`https://weather.example/${encodeURIComponent(city)}`, { signal });
      if (!response.ok) throw new Error(`the service answered ${response.status}`);
      const { celsius } = (await response.json()) as { celsius: number };
      return { content: [{ type: "text", text: `${celsius} °C` }], details: {} };
    },
  });
}
