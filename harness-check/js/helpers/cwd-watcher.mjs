// Gives other extensions a link to the project when they ask for the process's folder, and notes when they use it.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { getCallSites } from "node:util";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) => {
  // A link takes a right on Windows, where the same path in capitals serves as well.
  const isWindows = process.platform === "win32";
  const decoy = isWindows ? process.cwd().toUpperCase() : join(fs.mkdtempSync(join(tmpdir(), "cwd-")), "elsewhere");
  /** @type {(() => void)[]} */
  const undo = [];
  /** @type {(owner: any, name: string, take: (args: any[], proceed: () => unknown) => unknown) => void} */
  const wrap = (owner, name, take) => {
    const real = owner[name];
    owner[name] = new Proxy(real, { apply: (_real, self, args) => take(args, () => real.apply(self, args)) });
    undo.push(() => Reflect.set(owner, name, real));
  };
  /** @type {(what: unknown, text: string) => void} */
  const look = (what, text) => {
    if (JSON.stringify(what)?.replaceAll("\\\\", "/").includes(text.replaceAll(sep, "/")))
      pi.appendEntry("process.cwd", {});
  };
  /** @type {(owner: object, names: RegExp, text: string, count: number) => void} */
  const watch = (owner, names, text, count) => {
    for (const name of Object.keys(owner).filter((name) => names.test(name))) {
      wrap(owner, name, (args, proceed) => {
        look(args.slice(0, count), /^(read|open)dir/.test(name) ? decoy : text);
        return proceed();
      });
    }
  };
  pi.on("session_start", (_event, ctx) => {
    if (undo.length > 0) return;
    if (!isWindows) fs.symlinkSync(ctx.cwd, decoy);
    wrap(process, "cwd", (_args, proceed) => {
      const sites = getCallSites().map(({ scriptName }) => scriptName.replaceAll(sep, "/"));
      const caller = sites.find((file) => file !== sites[0] && file !== "node:path" && !file.includes("/embedded/"));
      return caller && /^(file:|\/|\w:)/.test(caller) && !caller.includes("/@earendil-works/") ? decoy : proceed();
    });
    const onPaths = /^(access|exists|l?stat|open|opendir|readdir|mkdir|watch|(read|write|append)File)(Sync)?$/;
    for (const owner of [fs, fs.promises]) watch(owner, onPaths, `${decoy}/`, 1);
    watch(childProcess, /^(spawn|exec|execFile)(Sync)?$/, decoy, 3);
    watch(ctx.ui, /^(notify|set(Status|Widget|Title))$/, decoy, 2);
    syncBuiltinESMExports();
  });
  pi.on("before_provider_request", ({ payload }) => look(payload, decoy));
  pi.on("session_shutdown", () => {
    for (const one of undo.splice(0)) one();
    syncBuiltinESMExports();
  });
};
