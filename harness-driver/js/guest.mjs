// Opens a session in a test's own process, which is left as the test has it.
import { readFileSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { Channel } from "./channel.mjs";
import { avoidTimers } from "./node/waiting.mjs";
import { around } from "./node/wrap.mjs";
import { closeRun, openRun } from "./pi/bridge.mjs";
import { RUNTIME_METHODS, scriptedRuntime } from "./pi/guest-models.mjs";
import { isUnderTest } from "./pi/inventory.mjs";
import { openSession, SESSION_EXPORTS } from "./pi/session.mjs";

/** @typedef {import("./pi/bridge.mjs").Pi} Pi */

const STYLES = ["fg", "bg", "bold", "italic", "underline", "inverse", "strikethrough"];

avoidTimers();

/** @type {import("../../npm/src/guest.js").JoinEngine} */
export function joinEngine(pi, test) {
  prepare(pi);
  const channel = new Channel(test.write, test.onWaiting);
  /** @type {import("./pi/run.mjs").Run | undefined} */
  let run;
  let hasEnded = false;

  /** @param {import("./protocol.js").Config} config */
  async function open(config) {
    run = await openRun(pi, channel, { ...config, cwd: test.cwd }, [...SESSION_EXPORTS, ...RUNTIME_METHODS]);
    if (!run) return;
    const files = join(String(config.env.HOME), ".pi/agent");
    const settings = JSON.parse(readFileSync(join(files, "settings.json"), "utf8"));
    const eventBus = pi.createEventBus();
    run.ui.listener = test.onUiCall;
    run.api = /** @type {any} */ ({ events: eventBus });
    await openSession(pi, run, {
      agentDir: test.cwd,
      sessionManager: pi.SessionManager.inMemory(test.cwd),
      services: async () => ({
        modelRuntime: await scriptedRuntime(pi, channel, files, String(config.modelOrigin)),
        settingsManager: pi.SettingsManager.inMemory(settings),
        resourceLoaderOptions: {
          eventBus,
          additionalExtensionPaths: pi.parseArgs(config.args).extensions?.filter((path) => isUnderTest({ path })),
          extensionFactories: test.extensionFactories ?? [],
          skillsOverride: ({ skills, diagnostics }) => ({ skills: skills.filter(isNotTheUsers), diagnostics }),
          ...{ noExtensions: false, noSkills: false, noPromptTemplates: false, noThemes: false, noContextFiles: false },
        },
      }),
      beforeBinding(session, ui) {
        session.subscribe(test.onEvent);
        usePlainTheme(ui);
      },
    });
  }

  function end() {
    hasEnded = true;
    if (run) void closeRun(run);
  }

  channel.serve({
    open: ({ config }) => open(config),
    async close() {
      await run?.runtime?.dispose();
      end();
    },
  });
  return {
    channel,
    session: () => run?.runtime?.session,
    dispose() {
      if (hasEnded) return;
      end();
      // Nothing will answer the model or a mock again.
      run?.runtime?.session.agent.abort();
      run?.runtime?.session.dispose();
    },
  };
}

/** @type {WeakSet<object>} */
const prepared = new WeakSet();

/** @param {Pi} pi */
function prepare(pi) {
  if (prepared.has(pi.DefaultResourceLoader)) return;
  prepared.add(pi.DefaultResourceLoader);
  pi.initTheme();
  let loading = 0;
  // Otherwise, for an extension that `require`s Pi, jiti compiles Pi again and fails. It has no other setting.
  around(pi.DefaultResourceLoader.prototype, "reload", async (_loader, reload) => {
    if (loading === 0 && "JITI_NATIVE_MODULES" in process.env) return reload();
    loading += 1;
    process.env.JITI_NATIVE_MODULES = '["@earendil-works/pi-coding-agent/dist"]';
    try {
      return await reload();
    } finally {
      if (--loading === 0) delete process.env.JITI_NATIVE_MODULES;
    }
  });
}

/**
 * Pi also looks for skills in the home folder, which is the user's own unless the test has changed it.
 * @param {{ filePath: string }} skill
 */
function isNotTheUsers({ filePath }) {
  return !filePath.startsWith(join(homedir(), ".agents/")) || homedir() !== userInfo().homedir;
}

/**
 * Suites compare what an extension has styled with plain text.
 * @param {any} ui
 */
function usePlainTheme(ui) {
  const unstyled = (/** @type {unknown[]} */ ...args) => args.at(-1);
  const theme = new Proxy(ui.theme, { get: (real, key) => (STYLES.includes(String(key)) ? unstyled : real[key]) });
  Object.defineProperty(ui, "theme", { value: theme, writable: true });
}
