// Answers the lookup of every name that is not this machine's, and drops the datagrams that would leave it.

import { isIP } from "node:net";
import { isLoopback } from "../node/sockets.mjs";

/** What every name resolves to. It looks public, since guards against request forgery refuse the reserved ranges. */
const ADDRESSES = { 4: "93.184.215.14", 6: "2606:2800:21f:cb07:6820:80da:af6b:8b2c" };

/** @param {unknown} name */
const isRemoteName = (name) => typeof name === "string" && !isIP(name) && !isLoopback(name);

/** @type {(method: string, options: any) => any} */
function answer(method, options) {
  const family = method === "resolve6" || options === "AAAA" || (options?.family ?? options) === 6 ? 6 : 4;
  const found = { address: ADDRESSES[family], family };
  if (method === "lookup") return options?.all ? [found] : found;
  return /^resolve[46]?$/.test(method) && (typeof options !== "string" || /^A+$/.test(options)) ? [found.address] : [];
}

/** @param {import("../node/layer.mjs").Layer} layer */
export function answerLookups({ aroundLookups, aroundDatagrams }) {
  aroundLookups(({ name: method, form, args: [name, ...rest] }, proceed) => {
    if (method === "lookup" && !isRemoteName(name)) return proceed();
    const found = answer(method, rest[0]);
    if (form === "promise") return Promise.resolve(found);
    process.nextTick(rest.at(-1), null, ...(Array.isArray(found) ? [found] : [found.address, found.family]));
  });
  aroundDatagrams(({ name, socket, args }, proceed) => {
    const address = name === "send" && args.findLast((arg, index) => index > 1 && typeof arg === "string");
    if (!address || isLoopback(address)) return proceed();
    process.nextTick(() => args.find((arg) => typeof arg === "function")?.call(socket, null, 0));
  });
}
