// Stands where Pi's CLI script would, for extensions that run `process.execPath` with
// `process.argv[1]`. It becomes the fake, so the caller's pipes and signals reach it directly.

import { fileURLToPath } from "node:url";

const fake = fileURLToPath(new URL("bin/pi", import.meta.url));
if (!process.execve) {
  throw new Error("the fake pi needs process.execve, which every Node that can run Pi has");
}
process.execve(fake, [fake, ...process.argv.slice(2)], process.env);
