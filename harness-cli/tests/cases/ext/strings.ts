// Sends each string of `strings.json`, which lists their UTF-16 units, through every channel.
import { readFileSync } from "node:fs";

export default function (pi) {
  const strings = JSON.parse(readFileSync("strings.json", "utf8")).map((units) => String.fromCharCode(...units));
  const keyed = strings.map((text) => ({ [text]: text }));
  const content = strings.map((text) => ({ type: "text", text: `<${text}>` }));
  pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + strings.join("|") }));
  pi.on("agent_end", () => {
    throw new Error(strings.join("|"));
  });
  pi.registerTool({
    name: "send",
    label: "Send",
    description: strings.join("|"),
    parameters: { type: "object", properties: {} },
    async execute(_id, _input, _signal, update, ctx) {
      update({ content, details: keyed });
      for (const text of strings) ctx.ui.notify(text);
      await ctx.ui.confirm(strings.join("|"), "");
      pi.appendEntry("strings", keyed);
      pi.sendMessage({ customType: "strings", content, details: keyed, display: false });
      await fetch("https://strings.test/", { method: "POST", body: JSON.stringify(keyed) });
      console.error(strings.join("|"));
      return { content, details: keyed };
    },
  });
}
