// Writes without queueing, so that nothing is lost when Pi dies next, and no later fact overtakes it.
import { writeSync } from "node:fs";

// Kept from the start, since an extension may replace them.
const write = writeSync;
const { wait } = Atomics;
const NEVER_NOTIFIED = new Int32Array(new SharedArrayBuffer(4));

/**
 * Returns once the reader has room for all of it.
 * @param {number} descriptor
 * @param {Uint8Array} bytes
 */
export function writeAll(descriptor, bytes) {
  for (let offset = 0; offset < bytes.length; ) {
    try {
      offset += write(descriptor, bytes, offset);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
      wait(NEVER_NOTIFIED, 0, 0, 0.2);
    }
  }
}

/** Node queues what a full pipe does not take: out of the test's sight, and without limit in a loop. */
export function stopQueueingOutput() {
  for (const stream of [process.stdout, process.stderr].filter(({ isTTY }) => !isTTY)) {
    Reflect.set(stream, "_writev", null);
    stream._write = (chunk, encoding, done) => {
      try {
        writeAll(stream.fd, typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk);
      } catch (error) {
        return done(/** @type {Error} */ (error));
      }
      done();
    };
  }
}
