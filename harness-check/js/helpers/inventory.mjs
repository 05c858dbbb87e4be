// Writes down what a Pi with no bridge has loaded, once the file's path is given to its command.
import { writeFileSync } from "node:fs";
import { DefaultPackageManager, getAgentDir, SettingsManager } from "@earendil-works/pi-coding-agent";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  pi.registerCommand("pi-harness-inventory", {
    async handler(file, { cwd }) {
      const agentDir = getAgentDir();
      const settingsManager = SettingsManager.create(cwd, agentDir);
      const found = await new DefaultPackageManager({ cwd, agentDir, settingsManager }).resolve();
      /** @param {typeof found.extensions} list */
      const files = (list) => list.filter((item) => item.enabled && item.metadata.origin === "package");
      /** @param {{ name: string, sourceInfo: { origin: string, path: string } }[]} list */
      const named = (list) =>
        list
          .filter(({ sourceInfo }) => sourceInfo.origin === "package")
          .map(({ name, sourceInfo }) => ({ name, path: sourceInfo.path }));
      /** @param {string} source */
      const commands = (source) => named(pi.getCommands().filter((command) => command.source === source));
      const inventory = {
        extensions: files(found.extensions).map(({ path }) => path),
        tools: named(pi.getAllTools()),
        commands: commands("extension"),
        skills: commands("skill"),
        prompts: commands("prompt"),
        themes: files(found.themes).map(({ path }) => ({ name: path, path })),
      };
      writeFileSync(file, JSON.stringify(inventory));
    },
  });
}
