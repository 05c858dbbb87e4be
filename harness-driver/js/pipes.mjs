// The channel of a process that the engine started. Lines go out on descriptor 3 and come in on 4, or on Windows on named pipes.
import { openSync } from "node:fs";
import { connect, Socket } from "node:net";
import { Channel } from "./channel.mjs";
import { stopQueueingOutput, writeAll } from "./node/output.mjs";
import { stackOf } from "./node/thrown.mjs";

/** Enough to reach an extension's own frames through a library's. */
const STACK_FRAMES = 30;

/** Opens the channel, and makes the process one whose output and crashes the engine sees in order. */
export function openPipes() {
  const name = process.env.PI_HARNESS_BRIDGE;
  delete process.env.PI_HARNESS_BRIDGE;
  const output = name ? openSync(`${name}-out`, "r+") : 3;
  const input = name ? connect(`${name}-in`) : new Socket({ fd: 4, readable: true, writable: false });
  input.setEncoding("utf8");
  let keepsAlive = true;
  const channel = new Channel(
    (line) => writeAll(output, Buffer.from(line)),
    (waiting) => void (keepsAlive || waiting ? input.ref() : input.unref()),
  );
  input.on("data", (/** @type {string} */ chunk) => channel.receive(chunk));
  // These are ours, and a worker would refuse them.
  process.execArgv = [];
  stopQueueingOutput();
  Error.stackTraceLimit = STACK_FRAMES;
  process.on("uncaughtExceptionMonitor", (error) => channel.send("uncaught", { stack: stackOf(error) }));
  return {
    channel,
    /** Lets Node exit when it would have without us, so that a real hang or early exit shows. */
    stopKeepingAlive() {
      keepsAlive = false;
      input.unref();
    },
  };
}
