// Vitest runs this for a root config too, whose plug-ins it leaves out of the projects below.
import type { TestProject } from "vitest/node";
import { SHARED_ENGINE } from "../binary.js";
import { attach } from "./attach.js";
import { SharedEngine } from "./shared-engine.js";

export default async function (project: TestProject): Promise<() => Promise<void> | undefined> {
  const engine = await SharedEngine.at(project.config.env?.[SHARED_ENGINE]);
  if (engine && project.vitest) await attach(project, engine);
  return () => engine?.stop();
}
