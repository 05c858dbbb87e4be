// With the two files beside it, a circle of imports that shows how often each module is evaluated.

import { seen } from "./second.mjs";
import shared from "./shared.cjs";

export const own = { uses: 0 };
export const use = () => [++own.uses, ++seen().uses, ++shared.uses];
