// Starts Pi's unmodified command line, with the bridge in place. Arguments: the SDK, then the CLI.
import { pathToFileURL } from "node:url";
import { install, open, serve, trackSources } from "./bridge.mjs";
import { stopKeepingAlive } from "./channel.mjs";

const [sdk, cli] = process.argv.slice(2, 4).map((path) => pathToFileURL(path).href);
/** @type {import("./bridge.mjs").Config} */
const config = await new Promise((resolve) => serve({ open: resolve }));

process.argv = [process.execPath, config.entryScript, ...config.args];
stopKeepingAlive();
if (install(await import(String(sdk)))) {
  if (config.trackSources) trackSources();
  open(config);
  await import(String(cli));
}
