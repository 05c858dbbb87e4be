// Reaches for servers in the ways that end with no whole request, or with none that HTTP can answer.
import { once } from "node:events";
import https from "node:https";
import net from "node:net";
import { Worker } from "node:worker_threads";

const ignore = () => {};

export default function (pi) {
  const command = (name, work) => pi.registerCommand(name, { handler: async (arg) => void (await work(arg)) });
  const post = () => https.request("https://a.test/upload", { method: "POST" }).on("error", ignore);
  command("begin", () => new Promise((sent) => post().write("half", sent)));
  command("abandon", async () => {
    const request = post();
    await new Promise((sent) => request.write("half", sent));
    request.destroy();
  });
  command("forget", post);
  command("upload", (size) =>
    fetch("https://a.test/", { method: "PUT", body: Buffer.alloc(Number(size)) }).catch(ignore),
  );
  command("farewell", () => pi.on("session_shutdown", () => void fetch("https://a.test/bye").catch(ignore)));
  command("socket", () => once(new WebSocket("wss://a.test/live"), "error"));
  command("tunnel", () =>
    once(https.request({ host: "proxy.test", method: "CONNECT", path: "a.test:443" }).end(), "error"),
  );
  command("listen", () => once(net.connect(25, "a.test").on("error", ignore), "connect"));
  command("worker", () => once(new Worker(`fetch("https://a.test/work").catch(() => {})`, { eval: true }), "exit"));
}
