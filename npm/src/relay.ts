// A worker thread that holds the connection to the engine, so that the test's thread can block on an answer.
import { spawn } from "node:child_process";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { type MessagePort, workerData } from "node:worker_threads";

export type Address = { binary: string; env: NodeJS.ProcessEnv } | { path: string; token: string };

export type Relayed = { line: string } | { stderr: string } | { lost: string };

export interface RelayData {
  address: Address;
  port: MessagePort;
  /** Its one number counts what has been relayed. */
  counter: Int32Array;
}

const QUOTED_CHARACTERS = 2000;

const { address, port, counter } = workerData as RelayData;

function relay(message: Relayed): void {
  port.postMessage(message);
  Atomics.add(counter, 0, 1);
  Atomics.notify(counter, 0);
}

function join(input: Writable, output: Readable): void {
  let partial = "";
  output.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) relay({ line });
  });
  // Why it can no longer be written to is reported when it closes.
  input.on("error", () => {});
  port.on("message", (line: string | null) => (line === null ? input.end() : input.write(line)));
}

process.on("uncaughtException", (error) => relay({ lost: `the connection to it failed: ${error.message}` }));

if ("binary" in address) {
  // On Windows a child would else be killed with this process, before it has judged and cleared up. It ends with its input.
  const options = { env: address.env, detached: process.platform === "win32", windowsHide: true };
  // `bun test` exits with no last word, so the engine judges what is left, and needs a stderr that outlasts us.
  const engine = process.versions.bun
    ? spawn(address.binary, ["serve", "--close-what-is-left"], { ...options, stdio: ["pipe", "pipe", "inherit"] })
    : spawn(address.binary, ["serve"], options);
  let said = "";
  engine.stderr?.setEncoding("utf8").on("data", (stderr: string) => {
    said = (said + stderr).slice(-QUOTED_CHARACTERS);
    relay({ stderr });
  });
  engine.on("error", (error) => relay({ lost: `${address.binary} cannot be run: ${error.message}` }));
  engine.on("close", (code, signal) => {
    relay({ lost: `it ${signal ? `was killed by ${signal}` : `exited with code ${code}`}\n${said}`.trim() });
  });
  join(engine.stdin, engine.stdout);
} else {
  const socket = connect(address.path);
  socket.on("error", (error) => relay({ lost: `the shared engine is out of reach: ${error.message}` }));
  socket.on("close", () => relay({ lost: "the shared engine has exited or was killed" }));
  socket.write(`${JSON.stringify({ token: address.token })}\n`);
  join(socket, socket);
}
