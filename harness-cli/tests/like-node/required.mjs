// Programs that load an ES module with `require`. A host cannot undo that, but its session must not notice.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

export const rows = {
  "a circle is required, and then imported": async () => [
    require("./modules/a.mjs").next(),
    (await import("./modules/a.mjs")).next(),
    (await import("./modules/b.mjs")).bump(),
  ],
  "a module is imported, and then required": async () => {
    const imported = await import("./modules/counter.mjs");
    const required = require("./modules/counter.mjs");
    return [imported.default(), required.default(), required.count, required.__esModule];
  },
  "a module says what require gives": () => [require("./modules/typeless.js")(), require("./modules/typeless.js")()],
};
