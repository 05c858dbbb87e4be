// Makes the standard streams, which are pipes, pass for a terminal. A test compares its screens with those of a real one.
import tty from "node:tty";
import { around } from "./wrap.mjs";

let isPiped = false;

/** Does so if the engine has given a size. */
export function playTerminalIfAsked() {
  const [columns, rows] = process.env.PI_HARNESS_PIPED_SIZE?.split("x").map(Number) ?? [];
  delete process.env.PI_HARNESS_PIPED_SIZE;
  if (columns === undefined) return;
  isPiped = true;
  const { stdin, stdout } = process;
  const { getColorDepth, hasColors } = tty.WriteStream.prototype;
  const setRawMode = (/** @type {boolean} */ isRaw) => Object.assign(stdin, { isRaw });
  const getWindowSize = () => [stdout.columns, stdout.rows];
  Object.assign(stdin, { isTTY: true, isRaw: false, setRawMode });
  Object.assign(stdout, { isTTY: true, columns, rows, getColorDepth, hasColors, getWindowSize });
  around(tty, "isatty", (_tty, ask, [descriptor]) => [0, 1, 2].includes(descriptor) || ask());
  // A terminal's driver returns to the margin at each line feed.
  around(stdout, "_write", (_stdout, write, args) => {
    const [chunk, encoding] = args;
    const bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk;
    args[0] = Buffer.from(bytes.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
    return write();
  });
  process.stderr._write = (chunk, encoding, done) => stdout._write(chunk, encoding, done);
}

/** A real terminal tells of its new size itself. @type {(columns: number, rows: number) => void} */
export function resizeIfPiped(columns, rows) {
  if (isPiped) Object.assign(process.stdout, { columns, rows }).emit("resize");
}
