//! One answer on its way to becoming server-sent events.

use harness_core::{Answer, Api, Usage};
use serde_json::Value;

/// What a request says about the form of its answer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    pub(crate) api: Api,
    pub(crate) model: String,
    /// Chat completions report usage only when they are asked to.
    pub(crate) wants_usage: bool,
}

pub(super) struct Stream<'a> {
    pub(super) id: usize,
    pub(super) form: &'a Form,
    pub(super) answer: &'a Answer,
    pub(super) usage: Usage,
    chunk_chars: Option<usize>,
    pub(super) words: String,
    pub(super) events: String,
}

impl<'a> Stream<'a> {
    pub(super) fn new(
        id: usize,
        form: &'a Form,
        answer: &'a Answer,
        chunk_chars: Option<usize>,
    ) -> Self {
        // Small and constant, so that no conversation is compacted by accident.
        let usage = answer.usage.unwrap_or(Usage::new(10, 5));
        Self { id, form, answer, usage, chunk_chars, words: String::new(), events: String::new() }
    }

    /// Marks where a stream that is cut, stalled or held open stops.
    pub(super) fn end_words(&mut self) {
        self.words = std::mem::take(&mut self.events);
    }

    /// OpenAI counts the cache's tokens among those that were read.
    pub(super) fn prompt_tokens(&self) -> u64 {
        self.usage
            .input
            .saturating_add(self.usage.cache_read)
            .saturating_add(self.usage.cache_write)
    }

    pub(super) fn total_tokens(&self) -> u64 {
        self.prompt_tokens().saturating_add(self.usage.output)
    }

    pub(super) fn deltas<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let chars = self.chunk_chars.unwrap_or_else(|| text.chars().count().div_ceil(4).max(8));
        std::iter::from_fn(move || {
            let end = text.char_indices().nth(chars).map_or(text.len(), |(end, _)| end);
            let delta;
            (delta, text) = text.split_at(end);
            (!delta.is_empty()).then_some(delta)
        })
    }

    pub(super) fn data(&mut self, data: &str) {
        self.events.extend(["data: ", data, "\n\n"]);
    }

    /// An event that is named after its `type`.
    pub(super) fn event(&mut self, event: &Value) {
        self.events.extend(["event: ", event["type"].as_str().unwrap_or_default(), "\n"]);
        self.data(&event.to_string());
    }
}
