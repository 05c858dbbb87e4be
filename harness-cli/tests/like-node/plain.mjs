// Runs a table on Node alone, and prints its outputs with the differences that the harness keeps.
import { outputsOf } from "./table.mjs";

const table = await import(`./${process.argv[2]}.mjs`);
const outputs = await outputsOf(table.rows, await table.realWorld?.());
process.stdout.write(JSON.stringify({ outputs, kept: table.kept ?? {}, mockHttp: table.mockHttp }), () =>
  process.exit(),
);
