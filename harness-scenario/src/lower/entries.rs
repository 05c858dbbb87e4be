//! Lowers the entries of a script.

use harness_document::{At, Problem};

use super::lowering::Lowering;
use super::replies::Agent;
use crate::format::EntryKeys;
use crate::script::{Action, Entry};

impl Lowering {
    /// The next entries of the script. Their captures must have been [declared](Self::declare).
    pub(crate) fn entries(&mut self, entries: &[At<EntryKeys>]) -> Result<Vec<Entry>, Problem> {
        entries.iter().map(|entry| self.entry(entry)).collect()
    }

    fn entry(&mut self, entry: &At<EntryKeys>) -> Result<Entry, Problem> {
        let action = self.action(entry)?;
        let replies = self.replies(&entry.then, Agent::Parent)?;
        // A wait's pattern may use what its replies capture, so it is lowered after them.
        let action = match &entry.until {
            Some(pattern) => Action::Wait(self.record_pattern(pattern)?),
            None => action,
        };
        let expect = entry.expect.as_ref().map(|node| self.record_pattern(node)).transpose()?;
        Ok(Entry { span: entry.node.span(), action, replies, expect })
    }
}
