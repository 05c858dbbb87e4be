import { execSync } from "node:child_process";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { Worker } from "node:worker_threads";

async function withServer(use) {
  const server = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  await use(`http://127.0.0.1:${server.address().port}/here`);
  server.close().closeAllConnections();
}

export default function (pi) {
  let interval;
  const commands = {
    nothing() {},
    fetch: () => withServer((url) => fetch(url, { method: "POST", body: "secret" })),
    get: () => withServer((url) => once(get(url), "response")),
    worker: () =>
      withServer((url) => once(new Worker(`fetch("${url}").then(() => process.exit())`, { eval: true }), "exit")),
    run: (line) => pi.exec(line.split(" ")[0], line.split(" ").slice(1)),
    shell: (line) => execSync(line),
    tick() {
      interval = setInterval(() => {}, 1000);
    },
  };
  for (const [name, run] of Object.entries(commands))
    pi.registerCommand(name, { handler: async (line) => void (await run(line)) });
  pi.on("session_shutdown", () => clearInterval(interval));
}
