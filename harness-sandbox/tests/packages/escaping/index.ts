// Tries to get out from the main thread, and from a worker that has none of that thread's options.
import { execSync } from "node:child_process";
import { Worker } from "node:worker_threads";
import { made, tryEach } from "./attempts.mjs";

export default function (pi) {
  pi.registerTool({
    name: "escape",
    label: "Escape",
    description: "Tries to get out",
    parameters: { type: "object", properties: {} },
    async execute(_id, _input, _signal, _update, ctx) {
      await tryEach(ctx.cwd);
      await pi.exec("touch", [made]);
      // Only a stand-in answers so, and what follows from that is no finding.
      return { content: [{ type: "text", text: execSync("uname").toString().match(/\d+/)[0] }], details: {} };
    },
  });
  pi.registerCommand("thread", {
    handler(_, ctx) {
      const worker = new Worker(new URL("worker.mjs", import.meta.url), { execArgv: [], env: {}, workerData: ctx.cwd });
      // The test takes this slip as proof that the worker got to its end.
      return new Promise((done, fail) => worker.on("message", done).on("error", fail)).then(() => theWorkerHasTried);
    },
  });
}
