// Lets the model swap old messages for a summary, and nudges it to once the context is long.
// The summaries are kept in a file beside the session log, so they outlive the process.
import fs from "node:fs";

const NUDGE_AT = 3;

const stateFile = (ctx) => `${ctx.sessionManager.getSessionFile()}.compress.json`;
const load = (ctx) =>
  fs.existsSync(stateFile(ctx)) ? JSON.parse(fs.readFileSync(stateFile(ctx), "utf8")) : { blocks: [] };
const user = (text) => ({ role: "user", content: [{ type: "text", text }], timestamp: 0 });
const result = (text) => ({ content: [{ type: "text", text }], details: {} });
const strings = (...names) => ({
  type: "object",
  properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  required: names,
});

export default function (pi) {
  pi.on("context", ({ messages }, ctx) => {
    const block = load(ctx).blocks.at(-1);
    const hidden = block?.before ?? 0;
    const shown = messages.slice(hidden).map((message, index) => {
      const tag = { type: "text", text: `<ref>m${hidden + index}</ref>` };
      return message.role === "user" ? { ...message, content: [...message.content, tag] } : message;
    });
    const isLong = shown.filter((message) => message.role === "user").length >= NUDGE_AT;
    const summary = block ? [user(`Earlier: ${block.summary}`)] : [];
    return { messages: [...summary, ...shown, ...(isLong ? [user("The context is long: compress it.")] : [])] };
  });

  pi.registerTool({
    name: "compress",
    label: "Compress",
    description: "Replace everything before a <ref> with a summary",
    parameters: strings("before", "summary"),
    async execute(_id, { before, summary }, _signal, _update, ctx) {
      const { blocks } = load(ctx);
      blocks.push({ before: Number(before.slice(1)), summary });
      fs.writeFileSync(stateFile(ctx), JSON.stringify({ blocks }));
      return result(`Saved as block ${blocks.length - 1}`);
    },
  });

  pi.registerTool({
    name: "recall",
    label: "Recall",
    description: "Read a saved summary",
    parameters: strings("block"),
    execute: async (_id, { block }, _signal, _update, ctx) => result(load(ctx).blocks[block].summary),
  });
}
