// Reports the extensions' requests and programs, and changes none of them.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {import("./unmocked.generated.js").Messages} Messages */

/**
 * @param {import("../plug-ins.mjs").ThreadContext<Messages>} context
 * @returns {import("../plug-ins.mjs").PlugIn<Messages>}
 */
export function install({ settings, report, aroundPrograms, watchRequests, extensionCallers, isLoopback }) {
  aroundPrograms(({ file, args, cwd = "." }, proceed) => {
    if (extensionCallers().length === 0) return proceed();
    const folder = resolve(typeof cwd === "string" ? cwd : fileURLToPath(cwd));
    report({ program: { file, args: args.map(String), cwd: folder } });
    return proceed();
  });
  if (!settings.hasRequests) return {};
  watchRequests(({ method, url }) => {
    const address = URL.parse(url);
    if (address && isLoopback(address.hostname) && settings.ownPorts.includes(Number(address.port))) return;
    if (!settings.isLive || extensionCallers().length > 0) report({ request: { method: method.toUpperCase(), url } });
  });
  return {};
}

export const installInWorker = install;
