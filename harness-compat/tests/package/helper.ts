import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

export function helper({ ui }: ExtensionContext) {
  if (typeof ui.goneInOnePlace === "function") ui.goneInOnePlace("é日本🙂");
  ui.goneInOnePlace(); // goneInOnePlace
}
