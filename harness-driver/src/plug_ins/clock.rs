//! A clock that stands still for the extensions, and not for Pi.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use harness_core::{Failure, FailureKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::plug_in::{Consequences, PlugIn};
use crate::scripts::{BRIDGE, Scripts};

/// The time, in milliseconds since 1970. It is kept here, so that it outlasts a restart.
pub struct Clock(pub(crate) f64);

/// Moves the clock on.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Advance {
    pub(crate) ms: f64,
    pub(crate) waits_for: Awaited,
}

/// What has to come to rest before each timer fires, besides the files and requests under way.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Awaited {
    /// A reply is held open, so its run cannot end.
    Nothing,
    /// The tools that are running, until they wait for a timer or end.
    Tools,
    /// A run that a timer starts.
    Runs,
}

/// The module asks for the time, and gives it if it has moved.
#[derive(Deserialize, JsonSchema)]
pub struct Reading {
    now: Option<f64>,
}

/// Milliseconds since 1970. A time with no zone is in UTC.
pub fn parse_time(text: &str) -> Result<i64, Failure> {
    let text = text.trim().replacen(' ', "T", 1);
    let zoned = DateTime::parse_from_rfc3339(&text)
        .or_else(|_| DateTime::parse_from_str(&text.replace('Z', "+00:00"), "%Y-%m-%dT%H:%M%:z"));
    let time = (zoned.map(|time| time.naive_utc()))
        .or_else(|_| text.parse::<NaiveDateTime>())
        .or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M"))
        .or_else(|_| text.parse::<NaiveDate>().map(|date| date.and_time(NaiveTime::MIN)));
    time.map(|time| time.and_utc().timestamp_millis()).map_err(|_| {
        FailureKind::Invalid
            .because(format!("`{text}` is not a date and time such as 2030-01-01T09:00:00Z"))
    })
}

impl PlugIn for Clock {
    const NAME: &str = "clock";
    const MODULE: (&'static Scripts, &'static str) = (&BRIDGE, "plug-ins/clock.mjs");
    type Settings = ();
    type Command = Advance;
    type Fact = Reading;
    type Answer = f64;

    fn settings(&self) {}

    fn on_fact(&mut self, reading: Reading, _: &mut Consequences<Advance>) -> f64 {
        self.0 = reading.now.unwrap_or(self.0);
        self.0
    }

    fn evidence(&self) -> Option<String> {
        Some("the test's clock stands still, so a tool or a handler that waits for a timer ends only with an `advance` in its reply's `meanwhile`".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_people_write_it() {
        for text in [
            "1970-01-02",
            "1970-01-02 00:00",
            "1970-01-02T00:00Z",
            "1970-01-02T00:00:00",
            "1970-01-02T01:00:00.000+01:00",
        ] {
            assert_eq!(parse_time(text), Ok(86_400_000), "{text}");
        }
        assert!(
            parse_time("tomorrow")
                .unwrap_err()
                .message
                .starts_with("`tomorrow` is not a date and time")
        );
    }
}
