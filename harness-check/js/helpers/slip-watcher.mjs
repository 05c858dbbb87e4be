// Notes each slip that is raised in a session, also one that another extension catches.
import { Session } from "node:inspector";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) => {
  const inspector = new Session();
  /** @type {Set<string>} */
  const slips = new Set();
  inspector.on("Debugger.paused", ({ params: { data } }) => {
    const { className, description } = Object(data);
    if (/^(Type|Reference|Range)Error$/.test(className)) slips.add(description);
    inspector.post("Debugger.resume");
  });
  inspector.connect();
  inspector.post("Debugger.enable");
  inspector.post("Debugger.setPauseOnExceptions", { state: "all" });
  pi.on("session_shutdown", () => {
    inspector.disconnect();
    for (const slip of slips) pi.appendEntry("slip", slip);
  });
};
