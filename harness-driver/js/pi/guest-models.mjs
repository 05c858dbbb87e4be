// Keeps the model requests of a session in a test's own process away from the test's `fetch`, and from real providers.
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { around } from "../node/wrap.mjs";
import { postOverBridge } from "./model-requests.mjs";

/** @typedef {import("@earendil-works/pi-coding-agent").ModelRuntime} Runtime */

const STREAMS = /** @type {const} */ (["stream", "streamSimple"]);
/** What `scriptedRuntime` wraps. */
export const RUNTIME_METHODS = [...STREAMS, "refresh"].map((name) => `ModelRuntime.${name}`);

const LOOPBACK = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/;

/**
 * @param {import("./bridge.mjs").Pi} pi
 * @param {import("../channel.mjs").Channel} channel
 * @param {string} files The folder of the `models.json` that the engine wrote.
 * @param {string} origin Where the scripted model listens.
 */
export async function scriptedRuntime(pi, channel, files, origin) {
  const modelsPath = join(files, "models.json");
  const { apiKey, models } = JSON.parse(readFileSync(modelsPath, "utf8")).providers.harness;
  const runtime = await pi.ModelRuntime.create({
    authPath: join(files, "auth.json"),
    modelsPath,
    refreshOnCreate: false,
  });
  /** @type {typeof globalThis.fetch} */
  const fetch = (url, init = {}) => {
    // The test may have given the runtime a key of its own.
    const headers = new Headers(init.headers);
    if (headers.has("x-api-key")) headers.set("x-api-key", apiKey);
    else headers.set("authorization", `Bearer ${apiKey}`);
    return postOverBridge(channel, url, { ...init, headers }, overSocket);
  };
  const usual = runtime.getModel("harness", models[0].id);
  for (const method of STREAMS) {
    around(runtime, method, (_runtime, stream, args) => {
      const isScripted = `${args[0].baseUrl}/`.startsWith(`${origin}/`);
      if (!isScripted && isTheExtensionsOwn(runtime, args[0])) return stream();
      // The test's environment may well have the key of a real provider.
      if (!isScripted) args[0] = usual;
      args[2] = { fetch, ...args[2] };
      return stream();
    });
  }
  around(runtime, "refresh", (_runtime, refresh, args) => {
    args[0] = { ...args[0], allowNetwork: false };
    return refresh();
  });
  return runtime;
}

/**
 * Whether the code of an extension, or a server of the test's, answers for a model.
 * @param {Runtime} runtime
 * @param {{ provider: string, baseUrl: string }} model
 */
function isTheExtensionsOwn(runtime, { provider, baseUrl }) {
  const hasCode =
    runtime.getRegisteredNativeProvider(provider) ?? runtime.getRegisteredProviderConfig(provider)?.streamSimple;
  return hasCode !== undefined || LOOPBACK.test(baseUrl);
}

/**
 * @param {Parameters<typeof fetch>[0]} url
 * @param {RequestInit} init
 * @returns {Promise<Response>}
 */
function overSocket(url, { method, headers, body, signal }) {
  return new Promise((resolve, reject) => {
    const options = {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      signal: signal ?? undefined,
      agent: false,
    };
    request(String(url), options, (response) => {
      const init = { status: response.statusCode, headers: /** @type {Record<string, string>} */ (response.headers) };
      resolve(new Response(/** @type {ReadableStream} */ (Readable.toWeb(response)), init));
    })
      .on("error", reject)
      .end(body);
  });
}
