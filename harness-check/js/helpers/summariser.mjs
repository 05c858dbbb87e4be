// Another extension, which writes the summary of a compaction.

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default (pi) =>
  pi.on("session_before_compact", ({ preparation: { firstKeptEntryId, tokensBefore } }) => ({
    compaction: { summary: "The neighbour's summary", firstKeptEntryId, tokensBefore },
  }));
