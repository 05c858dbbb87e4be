// Runs a table of small programs. Each is a function, and what it gives or throws is its output.

/** @param {any} error */
export const describe = (error) =>
  [error.name, error.code, error.cause?.code ?? error.cause?.name].filter(Boolean).join(" ");

/**
 * @param {Record<string, (world: any) => unknown>} rows
 * @param {unknown} [world]
 */
export async function outputsOf(rows, world) {
  const outputs = {};
  for (const [name, row] of Object.entries(rows)) {
    try {
      outputs[name] = (await row(world)) ?? null;
    } catch (error) {
      outputs[name] = { threw: describe(error) };
    }
  }
  return outputs;
}
