//! Reads request bodies.
//!
//! Each request repeats the conversation so far. A body is therefore only split here, and a part
//! is parsed and stored the first time that its text is seen.

mod pairing;
mod part;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use harness_core::internal::repair_surrogates;
use harness_core::record::RequestMessage;
use harness_core::{Api, ModelRequest};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::MODEL;
use crate::wire::Form;
use part::{Kind, Part};

/// A body, split into the parts that repeat.
#[derive(Deserialize)]
struct Split<'a, Messages> {
    #[serde(alias = "input")]
    messages: Messages,
    #[serde(borrow, alias = "instructions")]
    system: Option<&'a RawValue>,
    #[serde(borrow)]
    tools: Option<&'a RawValue>,
    #[serde(default)]
    stream: bool,
    model: Option<String>,
    stream_options: Option<StreamOptions>,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

/// The parts that one server has seen. The maps are trees because comparing long texts is much
/// quicker than hashing them, above all in a debug build.
#[derive(Default)]
pub(crate) struct Reader {
    parts: [BTreeMap<Arc<str>, Arc<Part>>; Kind::COUNT],
    texts: BTreeSet<Arc<str>>,
    /// By the addresses of the two halves, which live as long as the reader.
    merged: BTreeMap<[usize; 2], Arc<RequestMessage>>,
}

impl Reader {
    /// The request in `body`, or why a provider would refuse it.
    pub(crate) fn read(&mut self, api: Api, body: &[u8]) -> Result<(ModelRequest, Form), String> {
        let body = str::from_utf8(body).map_err(|error| format!("it is not UTF-8: {error}"))?;
        let body = repair_surrogates(body);
        let (mut system, mut tools) = (Vec::new(), Vec::new());
        let (spans, form) = split(api, &body)?;
        let mut messages = Vec::with_capacity(spans.len());
        let mut pieces = Vec::with_capacity(spans.len() + 4);
        let mut done = 0;
        for (kind, raw) in spans {
            let start = raw.as_ptr().addr() - body.as_ptr().addr();
            // A piece takes the comma before it along, which halves their number.
            if start - done > 1 {
                pieces.push(self.text(&body[done..start]));
                done = start;
            }
            let (piece, part) = self.part(kind, &body[done..start + raw.len()], raw)?;
            done = start + raw.len();
            pieces.push(piece);
            match &*part {
                // The top-level prompt leads, wherever it stands in the body.
                Part::System(text) if matches!(kind, Kind::System) => {
                    system.insert(0, Arc::clone(text));
                }
                Part::System(text) => system.push(Arc::clone(text)),
                Part::Tools(names) => tools.clone_from(names),
                Part::Messages(more) => {
                    more.iter().for_each(|message| self.push(api, &mut messages, message));
                }
            }
        }
        pieces.push(self.text(&body[done..]));
        pairing::check(&messages)?;
        let system = match system.as_slice() {
            [only] => Arc::clone(only),
            all => self.text(&all.join("\n\n")),
        };
        Ok((ModelRequest::new(system, tools, messages, pieces), form))
    }

    fn text(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.texts.insert(Arc::clone(&text));
            text
        })
    }

    fn part(
        &mut self,
        kind: Kind,
        piece: &str,
        raw: &str,
    ) -> Result<(Arc<str>, Arc<Part>), String> {
        let known = &mut self.parts[kind as usize];
        if let Some((piece, part)) = known.get_key_value(piece) {
            return Ok((Arc::clone(piece), Arc::clone(part)));
        }
        let (piece, part) = (Arc::<str>::from(piece), Arc::new(Part::parse(kind, raw)?));
        known.insert(Arc::clone(&piece), Arc::clone(&part));
        Ok((piece, part))
    }

    /// Adds a message. The Responses API has an item for each block of an assistant's message.
    fn push(&mut self, api: Api, all: &mut Vec<Arc<RequestMessage>>, next: &Arc<RequestMessage>) {
        let continues = api == Api::OpenAiResponses && next.role == part::ASSISTANT;
        match all.last_mut() {
            Some(last) if continues && last.role == part::ASSISTANT => {
                let key = [Arc::as_ptr(last).addr(), Arc::as_ptr(next).addr()];
                let merged = self.merged.entry(key).or_insert_with(|| part::merge(last, next));
                *last = Arc::clone(merged);
            }
            _ => all.push(Arc::clone(next)),
        }
    }
}

type Parts<'a> = Vec<(Kind, &'a str)>;

/// The repeating parts of `body`, in the order in which they stand there.
fn split(api: Api, body: &str) -> Result<(Parts<'_>, Form), String> {
    let (kind, split) = match serde_json::from_str::<Split<'_, Vec<&RawValue>>>(body) {
        Ok(split) => (Kind::Message, split),
        Err(error) => match serde_json::from_str::<Split<'_, &RawValue>>(body) {
            Ok(Split { messages, system, tools, stream, model, stream_options })
                if api == Api::OpenAiResponses && messages.get().starts_with('"') =>
            {
                (
                    Kind::Prompt,
                    Split {
                        messages: vec![messages],
                        system,
                        tools,
                        stream,
                        model,
                        stream_options,
                    },
                )
            }
            _ => return Err(format!("its body is malformed: {error}")),
        },
    };
    if split.messages.is_empty() {
        return Err("it has no messages".to_owned());
    }
    if !split.stream {
        return Err("it lacks `\"stream\": true`, and this model only streams".to_owned());
    }
    let mut spans: Vec<_> = split.messages.iter().map(|raw| (kind, raw.get())).collect();
    for (kind, raw) in [(Kind::System, split.system), (Kind::Tools, split.tools)] {
        if let Some(raw) = raw.map(RawValue::get) {
            let at = spans.partition_point(|(_, other)| other.as_ptr() < raw.as_ptr());
            spans.insert(at, (kind, raw));
        }
    }
    let wants_usage =
        split.stream_options.is_some_and(|options| options.include_usage == Some(true));
    Ok((spans, Form { api, wants_usage, model: split.model.unwrap_or_else(|| MODEL.to_owned()) }))
}
