// Plays 2,000 turns, reads the record, and prints the peak megabytes of the engine and of this process.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { says, startPi, when } from "pi-harness";

const TURNS = 2000;

const pi = await startPi({ model: { contextWindow: 100_000_000 } });
for (let turn = 0; turn < TURNS; turn++) await pi.run(when(`Turn ${turn}`, [says("Yes.")]));
const { requests } = await pi.close();
assert.equal(requests.at(-1).messages.length, 2 * TURNS - 1);

/** @param {string} pid */
const peak = (pid) => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1000;
const children = globSync("/proc/self/task/*/children").map((file) => readFileSync(file, "utf8"));
console.log(JSON.stringify([peak(children.join("").trim()), peak("self")]));
