//! Whose a request to the model is, and whether it has to wait.

use harness_core::record::Mark;

#[derive(Default)]
pub(crate) struct Requests {
    /// The script has not begun, so a run that an extension started at start-up must wait.
    pub(crate) opening: bool,
    /// The next entry may be a wait with replies, so a run that finds none left waits for those.
    pub(crate) holds: bool,
    /// A run is waiting so, and began at this point of the record.
    pub(crate) held_from: Option<Mark>,
    /// Where the run began, or the turn of the model's that continues it.
    pub(crate) run_from: Mark,
    /// The model that the parent said that it would ask next.
    pub(crate) announced: Option<String>,
    /// Whether any words of the last reply have reached the extensions, or it has ended.
    pub(crate) reply_is_heard: bool,
    /// How many replies are held open while the user does something.
    pub(crate) held_open: usize,
    /// Whether a tool of the last reply has started, or none will.
    pub(crate) tools_have_begun: bool,
    /// How many replies have tools under which the clock is still to be moved. The next reply waits for that.
    pub(crate) advancing: usize,
    has_had_a_turn: bool,
}

impl Requests {
    pub(super) fn new(opening: bool) -> Self {
        Self { opening, ..Self::default() }
    }

    pub(super) fn on_event(&mut self, kind: &str, json: &str, here: impl FnOnce() -> Mark) {
        match kind {
            "agent_start" => (self.run_from, self.has_had_a_turn) = (here(), false),
            "turn_start" if std::mem::replace(&mut self.has_had_a_turn, true) => {
                self.run_from = here()
            }
            "message_update" if self.held_open > 0 => {
                self.reply_is_heard |= json.contains(r#""type":"text_delta""#)
            }
            "message_end" | "compaction_end" => {
                (self.announced, self.reply_is_heard) = (None, true)
            }
            "tool_execution_start" | "turn_end" | "agent_end" => self.tools_have_begun = true,
            _ => {}
        }
    }
}
