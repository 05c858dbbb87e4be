// Runs a table in a tool. Pi's compiler leaves a `.mjs` file to Node.
import { outputsOf } from "./table.mjs";

export default function (pi) {
  pi.registerTool({
    name: "table",
    label: "Table",
    description: "Runs a table of programs",
    parameters: { type: "object", properties: { name: { type: "string" } } },
    async execute(_id, { name }) {
      const table = await import(`./${name}.mjs`);
      return { content: [], details: await outputsOf(table.rows, table.mockedWorld) };
    },
  });
}
