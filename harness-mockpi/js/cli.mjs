// Stands where Pi's CLI script would, for extensions that run `process.execPath` with
// `process.argv[1]`. It becomes the fake, so the caller's pipes and signals reach it directly.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const args = process.argv.slice(2);
if (process.platform === "win32") {
  // No process can become another there, but Node's job ends the fake if this one is killed.
  const [fake = ""] = ["stand-in.exe", "bin/pi.exe"].map((name) => join(import.meta.dirname, name)).filter(existsSync);
  const { status, error } = spawnSync(fake, args, { stdio: "inherit" });
  if (error) throw error;
  process.exit(status ?? 1);
}
const fake = join(import.meta.dirname, "bin/pi");
if (!process.execve) {
  throw new Error("the fake pi needs process.execve, which every Node that can run Pi has");
}
process.execve(fake, [fake, ...args], process.env);
