// Programs that run against a real server on loopback, and against `mockHttp` with the same replies.
import dns from "node:dns";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { Worker } from "node:worker_threads";
import { certificateFor } from "../../../harness-driver/js/plug-ins/certificate.mjs";
import { describe } from "./table.mjs";

const REPLIES = {
  "/hello": { body: "hello", headers: { "x-kind": "greeting" } },
  "/missing": { status: 404, body: "no such page" },
  "/moved": { status: 302, headers: { location: "/hello" } },
  "/pieces": { body: ["one", "two", "three"] },
  "/cut": { body: "half", fails: "cut" },
  "/stall": { fails: "stall" },
  "/forbidden": { status: 403 },
};

export const mockHttp = Object.entries(REPLIES).map(([path, reply]) => ({
  match: { url: { $matches: `\\.test(:\\d+)?${path}$` } },
  ...reply,
}));
export const mockedWorld = {
  secure: "https://a.test",
  plain: "http://a.test",
  address: "93.184.215.14",
  taken: () => {},
};

/** Serves the same replies. A piece is sent once the program has said that it took the last. */
export async function realWorld() {
  const certificate = certificateFor("a.test");
  const prelude = `
    const dns = process.getBuiltinModule("node:dns"), { lookup } = dns;
    dns.lookup = (name, ...rest) => lookup(name === "a.test" ? "127.0.0.1" : name, ...rest);
    process.getBuiltinModule("node:tls").setDefaultCACertificates([${JSON.stringify(certificate.cert)}]);`;
  new Function(prelude)();
  const world = { prelude, address: "127.0.0.1", taken: () => {} };
  const answer = async (request, response) => {
    const { status = 200, headers, body = "", fails } = REPLIES[request.url];
    if (fails === "stall") return;
    response.writeHead(status, headers);
    if (fails === "cut") return response.write(body, () => request.socket.end());
    for (const piece of Array.isArray(body) ? body : []) {
      await new Promise((resolve) => response.write(piece) && Object.assign(world, { taken: resolve }));
    }
    response.end(Array.isArray(body) ? undefined : body);
  };
  const [secure, plain] = await Promise.all(
    [https.createServer(certificate, answer), http.createServer(answer)].map(portOf),
  );
  return Object.assign(world, { secure: `https://a.test:${secure}`, plain: `http://a.test:${plain}` });
}

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Gives the response, on a connection of its own. */
function get(url, options = {}, watch = () => {}) {
  const client = url.startsWith("https:") ? https : http;
  return new Promise((resolve, reject) =>
    watch(client.get(url, { agent: false, ...options }, resolve).on("error", reject)),
  );
}

const read = (url, options, watch) => get(url, options, watch).then(text);

/** Runs a program against a server of its own, whose certificate nobody has been told to trust. */
async function withLocalServer(program) {
  const certificate = certificateFor("localhost");
  const server = https.createServer(certificate, (_request, response) => response.writeHead(200, "Fine").end("local"));
  try {
    return await program(`https://localhost:${await portOf(server)}/`, certificate.cert);
  } finally {
    server.close().closeAllConnections();
  }
}

async function inWorker({ prelude = "" }, program, ...args) {
  const code = `${prelude}
    const { parentPort, workerData } = require("node:worker_threads");
    (${program})(...workerData).then((output) => parentPort.postMessage(output));`;
  const worker = new Worker(code, { eval: true, workerData: args });
  const [output] = await once(worker, "message");
  await worker.terminate();
  return output;
}

async function piecesOf(stream, world, pause) {
  const pieces = [];
  for await (const piece of stream) {
    pieces.push(Buffer.from(piece).toString());
    if (pause) await sleep(pause);
    world.taken();
  }
  return pieces;
}

const timesOut = (url, options) =>
  get(url, options, (request) => request.on("timeout", () => request.destroy(new RangeError("timed out"))));

const failure = (code) => Object.assign(new Error(code), { code });

export const rows = {
  "fetch reads a reply": async ({ secure }) => {
    const response = await fetch(`${secure}/hello`);
    return [response.status, response.statusText, response.headers.get("x-kind"), await response.text()];
  },
  "fetch follows a redirect": ({ plain }) =>
    fetch(`${plain}/moved`).then(async (got) => [got.redirected, await got.text()]),
  "an error page": ({ secure }) => get(`${secure}/missing`).then(async (got) => [got.statusCode, await text(got)]),
  "fetch on a cut connection": ({ secure }) => fetch(`${secure}/cut`).then((got) => got.text()),
  "https on a cut connection": ({ secure }) => read(`${secure}/cut`),
  "fetch gets each piece": async (world) => piecesOf((await fetch(`${world.secure}/pieces`)).body, world),
  "a slow reader of fetch gets each piece": async (world) =>
    piecesOf((await fetch(`${world.plain}/pieces`)).body, world, 15),
  "a slow reader of https gets each piece": async (world) => piecesOf(await get(`${world.secure}/pieces`), world, 15),
  "a signal ends a stall": ({ secure }) => fetch(`${secure}/stall`, { signal: AbortSignal.timeout(50) }),
  "a request's timeout ends a stall": ({ secure }) => timesOut(`${secure}/stall`, { timeout: 50 }),
  "an agent's timeout ends a stall": ({ secure }) =>
    timesOut(`${secure}/stall`, { agent: new https.Agent({ timeout: 50 }) }),
  "an agent's timeout ends a stall with no TLS": ({ plain }) =>
    timesOut(`${plain}/stall`, { agent: new http.Agent({ timeout: 50 }) }),
  "a timeout that equals the agent's ends a stall": ({ secure }) =>
    timesOut(`${secure}/stall`, { agent: new https.Agent({ timeout: 50 }), timeout: 50 }),
  "a socket's timeout fires": async ({ secure }) => {
    const socket = tls.connect({ host: "a.test", port: new URL(secure).port || 443, timeout: 50 });
    await once(socket, "timeout");
    socket.destroy();
    return "fired";
  },
  "a lookup of its own runs": async ({ secure }) => {
    const names = [];
    const lookup = (name, ...rest) => names.push(name) && dns.lookup(name, ...rest);
    return [await read(`${secure}/hello`, { lookup }), names];
  },
  "a lookup of its own refuses": ({ secure, plain }) => {
    const lookup = (_name, _options, done) => setImmediate(done, failure("EPRIVATE"));
    return Promise.all([secure, plain].map((origin) => read(`${origin}/hello`, { lookup }).catch(describe)));
  },
  "a lookup of its own answers in the wrong shape": ({ plain, address }) =>
    read(`${plain}/hello`, { lookup: (_name, _options, done) => setImmediate(done, null, address, 4) }),
  "a lookup of its own leads to this machine": () =>
    withLocalServer((url) => {
      const lookup = (_name, options, done) => dns.lookup("127.0.0.1", options, done);
      return read(url.replace("localhost", "b.test"), { lookup, rejectUnauthorized: false });
    }),
  "a socket tells of the address that was found": async ({ plain, address }) => {
    const seen = [];
    const watch = (request) =>
      request.on("socket", (socket) => socket.on("lookup", (_error, found) => seen.push(found)));
    const response = await get(`${plain}/hello`, { lookup: (...args) => setImmediate(dns.lookup, ...args) }, watch);
    return [[...seen, response.socket.remoteAddress].map((found) => found === address), await text(response)];
  },
  "a block list refuses the address": async ({ plain, address }) => {
    const blockList = new net.BlockList();
    blockList.addAddress(address);
    await once(net.connect({ host: "a.test", port: new URL(plain).port || 80, blockList }), "connect");
  },
  "a check of the server's identity runs": async ({ secure }) => {
    const seen = [];
    const checkServerIdentity = (host, certificate) => {
      seen.push(host, certificate.subjectaltname, certificate.fingerprint256.length);
      return tls.checkServerIdentity(host, certificate);
    };
    return [await read(`${secure}/hello`, { checkServerIdentity }), seen];
  },
  "a check of the server's identity refuses": ({ secure }) =>
    read(`${secure}/hello`, { checkServerIdentity: () => failure("EPINNED") }),
  "the socket is one of TLS": async ({ secure }) => {
    const response = await get(`${secure}/hello`);
    const { socket } = response;
    return [
      socket instanceof tls.TLSSocket,
      socket.authorized,
      socket.getProtocol(),
      socket.servername,
      await text(response),
    ];
  },
  "fetch refuses an untrusted certificate on loopback": () => withLocalServer((url) => fetch(url)),
  "https refuses an untrusted certificate on loopback": () => withLocalServer((url) => read(url)),
  "a certificate on loopback is trusted or waved through": () =>
    withLocalServer((url, ca) => Promise.all([read(url, { ca }), read(url, { rejectUnauthorized: false })])),
  "a certificate on loopback is for another name": () =>
    withLocalServer((url, ca) => read(url.replace("localhost", "127.0.0.1"), { ca })),
  "a check on loopback sees the real certificate, once": () =>
    withLocalServer(async (url, ca) => {
      const seen = [];
      const checkServerIdentity = (host, { raw }) =>
        void seen.push(host, ca.replace(/\s/g, "").includes(raw.toString("base64")));
      const response = await get(url, { ca, checkServerIdentity });
      return [seen, response.statusMessage, await text(response)];
    }),
  "nothing listens on loopback": async () => {
    const server = net.createServer();
    const port = await portOf(server);
    await once(server.close(), "close");
    return fetch(`http://127.0.0.1:${port}/`);
  },
  "a WebSocket is turned down": async ({ secure }) =>
    (await get(`${secure}/forbidden`, { headers: { connection: "upgrade", upgrade: "websocket" } })).resume()
      .statusCode,
  "a change of protocols on loopback": async () => {
    const server = http
      .createServer()
      .on("upgrade", (_request, socket) =>
        socket.end("HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\nswitched"),
      );
    const request = http.get({
      port: await portOf(server),
      host: "127.0.0.1",
      headers: { connection: "upgrade", upgrade: "echo" },
    });
    const [, socket, head] = await once(request, "upgrade");
    server.close();
    return head + (await text(socket));
  },
  "a worker's fetch": (world) =>
    inWorker(world, (url) => fetch(url).then((got) => got.text()), `${world.secure}/hello`),
  "a worker's worker uses http at once": (world) =>
    inWorker(
      world,
      async (prelude, url) => {
        const { Worker } = require("node:worker_threads");
        const code = `${prelude}; require("node:http").get("${url}", (got) => require("node:worker_threads").parentPort.postMessage([got.statusCode, process.execArgv]))`;
        return new Promise((resolve) => new Worker(code, { eval: true }).once("message", resolve));
      },
      world.prelude ?? "",
      `${world.plain}/missing`,
    ),
  "a connection is kept for the next request": async ({ plain }) => {
    const agent = new http.Agent({ keepAlive: true });
    const { headers } = (await get(`${plain}/hello`, { agent })).resume();
    agent.destroy();
    return headers.connection;
  },
  "an authority of its own decides": ({ secure }) =>
    read(`${secure}/hello`, { ca: certificateFor("other.test").cert }).catch(() => "refused"),
};

/** What the harness gives where it differs on purpose. `docs/guides/http.md` has each. */
export const kept = {
  "a connection is kept for the next request": "close",
  "an authority of its own decides": "hello",
};
