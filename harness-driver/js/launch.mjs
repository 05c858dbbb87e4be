// Starts Pi's unmodified command line, with the bridge in place. Arguments: the SDK, then the CLI.
import { pathToFileURL } from "node:url";
import { watchCompiler } from "./node/compiler.mjs";
import { waitForDebugger } from "./node/debugger.mjs";
import { playTerminalIfAsked } from "./node/piped-terminal.mjs";
import { trackSources } from "./node/sources.mjs";
import { adoptCommandLine, openRun } from "./pi/bridge.mjs";
import { openPipes } from "./pipes.mjs";

const [sdk, cli] = process.argv.slice(2, 4).map((path) => pathToFileURL(path).href);
const { channel, stopKeepingAlive } = openPipes();
playTerminalIfAsked();
/** @type {import("./protocol.js").Config} */
const config = await new Promise((resolve) => channel.serve({ open: (command) => resolve(command.config) }));

process.argv = [process.execPath, config.entryScript, ...config.args];
stopKeepingAlive();
const run = await openRun(await import(String(sdk)), channel, config);
if (run) {
  watchCompiler(channel);
  if (config.trackSources) trackSources(channel);
  if (config.inspect) await waitForDebugger(channel);
  adoptCommandLine(run);
  await import(String(cli));
}
