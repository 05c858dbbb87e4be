// `verifySandboxInstall`: what Pi loads from a package once it is packed and installed.
import { resolve } from "node:path";
import { encodeData } from "./encode.js";
import { engine } from "./engine.js";
import type { TestEvents } from "./events.js";
import { CallSite } from "./failure.js";
import type { MockToolHandler } from "./live-mocks.js";
import { requireKeys } from "./options.js";
import type { Turn } from "./playbook.js";
import { findPi } from "./project.js";
import type { Expected, Installation } from "./protocol.generated.js";
import { openSession } from "./test-session.js";

export interface SandboxOptions {
  /** The folder with the `package.json`. */
  packageDir: string;
  expect?: Expected;
  /** A script to play against the installed copy, in this process. */
  smoke?: { mockTools?: Record<string, MockToolHandler>; script: Turn[] };
}

export interface SandboxResult {
  loaded: Omit<Installation, "folder">;
  smoke?: { events: TestEvents };
}

/** Packs and installs a package as Pi would, and rejects unless it brings what is expected. */
export function verifySandboxInstall(options: SandboxOptions): Promise<SandboxResult> {
  const site = new CallSite(verifySandboxInstall);
  return site.runAsync(async () => {
    requireKeys(options, { packageDir: true, expect: true, smoke: true }, "the options of `verifySandboxInstall`");
    const { packageDir, expect = {}, smoke } = options;
    encodeData(expect, "expect");
    if (smoke) requireKeys(smoke, { mockTools: true, script: true }, "`smoke`");
    const server = engine();
    const fixture = server.newId();
    const pi = smoke ? findPi(site.file) : process.env.PI_HARNESS_PI || undefined;
    const { folder, ...loaded } = await server.call("install", { fixture, folder: resolve(packageDir), pi, expect });
    try {
      if (!smoke) return { loaded };
      const t = await openSession({ extensions: [folder], mockTools: smoke.mockTools }, site);
      await t.run(...smoke.script).finally(t.dispose);
      return { loaded, smoke: { events: t.events } };
    } finally {
      server.release(fixture);
    }
  });
}
