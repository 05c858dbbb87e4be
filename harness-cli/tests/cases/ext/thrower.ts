// Throws from the place that AT names, always through `deep`.
import { createWriteStream, promises } from "node:fs";
import { deep } from "./thrower-lib.ts";

const at = (place) => process.env.AT === place;
const parameters = { type: "object", properties: {} };
const text = { content: [{ type: "text", text: "fine" }] };
const component = { render: deep, invalidate() {} };

if (at("module")) deep();

export default function (pi) {
  if (at("factory")) deep();
  pi.on("agent_start", () => {
    console.log("DEBUG reached");
    if (at("hook")) deep();
    if (at("timer")) setTimeout(deep, 0);
    if (at("promise")) void Promise.resolve().then(deep);
  });
  pi.on("tool_call", () => void (at("gate") && deep()));
  pi.events.on("ping", () => void (at("listener") && deep()));
  pi.registerMessageRenderer("m", () => (at("renderers") ? deep() : undefined));
  pi.registerEntryRenderer("m", () => (at("renderers") ? deep() : undefined));
  pi.registerMarkdownTransformer((markdown) => (at("renderers") ? deep() : markdown));
  pi.registerTool({
    name: "t",
    label: "t",
    description: "t",
    parameters,
    ...(at("renderers") && { renderCall: deep, renderResult: deep }),
    ...(at("nothing") && { renderResult() {} }),
    execute: async () => (at("tool") ? deep() : text),
  });
  pi.registerTool({
    name: "outer",
    label: "outer",
    description: "Calls t",
    parameters,
    execute: (_id, _input, _signal, _update, ctx) => ctx.executeTool("t", {}).then(() => text),
  });
  pi.registerCommand("go", {
    handler: async (_args, ctx) => {
      if (at("command")) deep();
      if (at("widget")) ctx.ui.setWidget("w", () => component);
      pi.events.emit("ping", null);
      pi.appendEntry("m", {});
      pi.sendMessage({ customType: "m", content: "x", display: true });
    },
  });
  pi.registerCommand("flood", {
    handler: async () => {
      for (let line = 0; line < 5000; line++) console.error("x".repeat(99));
      console.error("LAST");
      void promises.writeFile("late.txt", `${"x".repeat(8e6)}LAST`);
      createWriteStream("stream.txt").end("LAST");
    },
  });
  pi.registerCommand("spin", {
    handler: async (how, ctx) => {
      const line = "y".repeat(1e6);
      for (;;) (how === "log" ? console.log : ctx.ui.notify)(line);
    },
  });
}
