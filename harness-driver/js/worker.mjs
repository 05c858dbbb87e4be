// What an extension's worker thread runs first.
import { installInThisWorker } from "./threads.mjs";

installInThisWorker();
