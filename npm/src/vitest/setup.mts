// Runs before each test file under the plug-in.
import * as vitest from "vitest";
import { joinVitest } from "./hooks.js";

joinVitest(vitest);
