// Notes when another extension uses `~/.pi/agent`, though Pi's agent folder is elsewhere.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { normalize } from "node:path";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) => {
  /** @type {Set<string>} */
  const used = new Set();
  const functions = [fs, fs.promises].flatMap((owner) =>
    Object.keys(owner)
      .filter((name) => /^(access|exists|l?stat|open|readdir|mkdir|(read|write|append)File)(Sync)?$/.test(name))
      .map((name) => ({ owner, name, real: Reflect.get(owner, name) })),
  );
  /** @type {ProxyHandler<Function>["apply"]} */
  const apply = (real, self, args) => {
    if (normalize(String(args[0])).startsWith(normalize(`${process.env.HOME}/.pi/agent`))) used.add(String(args[0]));
    return real.apply(self, args);
  };
  for (const { owner, name, real } of functions) Reflect.set(owner, name, new Proxy(real, { apply }));
  syncBuiltinESMExports();
  pi.on("session_shutdown", () => {
    for (const { owner, name, real } of functions) Reflect.set(owner, name, real);
    syncBuiltinESMExports();
    for (const path of used) pi.appendEntry("default-agent-folder", path);
  });
};
