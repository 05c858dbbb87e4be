// The channel of a process that the engine did not start.
import { connect } from "node:net";
import { Channel } from "./channel.mjs";

/**
 * Connects one run. A process with several has a socket for each, and lives until the engine has closed them.
 * @param {string} path
 */
export function openSocket(path) {
  const socket = connect(path).setEncoding("utf8");
  const channel = new Channel((line) => void (socket.writable && socket.write(line)));
  socket.on("data", (/** @type {string} */ chunk) => channel.receive(chunk));
  return channel;
}
