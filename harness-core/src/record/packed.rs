//! The record as it is sent to another process. Each request repeats the conversation, so whole ones
//! would take memory by the square of its length.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::fields::{Mark, Record};
use super::request::{ModelRequest, RequestMessage};

/// A record whose `requests` are given apart.
#[derive(Serialize, JsonSchema)]
pub struct PackedRecord<'a> {
    #[serde(serialize_with = "without_requests")]
    record: &'a Record,
    requests: Vec<PackedRequest<'a>>,
}

/// A request, as what it changes in the one before it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PackedRequest<'a> {
    /// There is none if it is the same.
    system: Option<&'a str>,
    tools: &'a [String],
    /// How many of the earlier request's messages it starts with.
    kept_messages: usize,
    messages: &'a [Arc<RequestMessage>],
    /// How many pieces of the earlier request's body it starts with.
    first_pieces: usize,
    /// How many it ends with.
    last_pieces: usize,
    /// The pieces between those.
    pieces: &'a [Arc<str>],
    model: &'a str,
    headers: &'a BTreeMap<String, String>,
}

fn without_requests<S: Serializer>(record: &&Record, serializer: S) -> Result<S::Ok, S::Error> {
    record.write(Mark::default(), &|field| field != "requests", serializer)
}

fn shared<'a, T: PartialEq + ?Sized + 'a>(
    one: impl Iterator<Item = &'a Arc<T>>,
    other: impl Iterator<Item = &'a Arc<T>>,
) -> usize {
    one.zip(other).take_while(|(one, other)| Arc::ptr_eq(one, other) || one == other).count()
}

impl<'a> PackedRequest<'a> {
    fn new(earlier: &ModelRequest, request: &'a ModelRequest) -> Self {
        let kept_messages = shared(earlier.messages.iter(), request.messages.iter());
        let start = shared(earlier.body.iter(), request.body.iter());
        let end = shared(earlier.body[start..].iter().rev(), request.body[start..].iter().rev());
        Self {
            system: (request.system != earlier.system).then_some(&request.system),
            tools: &request.tools,
            kept_messages,
            messages: &request.messages[kept_messages..],
            first_pieces: start,
            last_pieces: end,
            pieces: &request.body[start..request.body.len() - end],
            model: &request.model,
            headers: &request.headers,
        }
    }
}

impl<'a> From<&'a Record> for PackedRecord<'a> {
    fn from(record: &'a Record) -> Self {
        let none = ModelRequest::default();
        let pairs = [&none].into_iter().chain(&record.requests).zip(&record.requests);
        Self {
            record,
            requests: pairs.map(|(earlier, next)| PackedRequest::new(earlier, next)).collect(),
        }
    }
}
