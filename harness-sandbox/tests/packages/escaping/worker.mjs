import { mkdtempSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { tryEach } from "./attempts.mjs";

await tryEach(mkdtempSync(`${workerData}/worker-`));
parentPort.postMessage("tried");
