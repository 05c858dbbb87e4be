//! The JSON form of replies.

use std::collections::BTreeMap;
use std::time::Duration;

use harness_core::Pattern;
use harness_core::internal::suggest;
use harness_core::pattern::Shape;
use harness_process::Signal;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::plan::{Ending, Matcher, Plan};
use crate::reply::{CommandReply, PiReply, lines};

const SHARED_KEYS: [&str; 9] = [
    "stderr",
    "exitCode",
    "delayMs",
    "delay",
    "match",
    "hang",
    "signal",
    "stopMidLine",
    "splitUtf8",
];

const SIGNALS: [(&str, Signal); 4] = [
    ("SIGHUP", Signal::HangUp),
    ("SIGINT", Signal::Interrupt),
    ("SIGKILL", Signal::Kill),
    ("SIGTERM", Signal::Terminate),
];

impl<'de> Deserialize<'de> for PiReply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Fields(Map::deserialize(deserializer)?);
        fields.plan(&["output", "jsonl", "writeFiles"]).map(Self).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for CommandReply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields = Fields(Map::deserialize(deserializer)?);
        fields.plan(&["stdout"]).map(Self).map_err(D::Error::custom)
    }
}

struct Fields(Map<String, Value>);

impl Fields {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, String> {
        let value = self.0.get(key).map(T::deserialize).transpose();
        value.map_err(|error| format!("`{key}`: {error}"))
    }

    fn plan(&self, own_keys: &[&'static str]) -> Result<Plan, String> {
        let keys = || own_keys.iter().copied().chain(SHARED_KEYS);
        if let Some(unknown) = self.0.keys().find(|given| !keys().any(|key| key == *given)) {
            return Err(format!("unknown key `{unknown}`; {}", suggest(unknown, keys())));
        }
        let delay = match (self.get("delayMs")?, self.get("delay")?) {
            (Some(_), Some(_)) => return Err("give `delayMs` or `delay`, not both".to_owned()),
            (one, other) => one.or(other).unwrap_or(0),
        };
        let pattern = self.0.get("match").map(|source| Pattern::for_shape(source, &Shape::SPAWN));
        let pattern = pattern.transpose().map_err(|error| format!("`match`: {error}"))?;
        let files: Option<BTreeMap<_, _>> = self.get("writeFiles")?;
        Ok(Plan {
            matcher: pattern.map(Matcher::Pattern),
            gate: None,
            delay: Duration::from_millis(delay),
            files: files.into_iter().flatten().collect(),
            answer: self.get("output")?,
            stdout: self.get::<Vec<Value>>("jsonl")?.map(lines).or(self.get("stdout")?),
            stderr: self.get("stderr")?.unwrap_or_default(),
            stop_mid_line: self.get("stopMidLine")?.unwrap_or_default(),
            split_utf8: self.get("splitUtf8")?.unwrap_or_default(),
            ending: self.ending()?,
        })
    }

    fn ending(&self) -> Result<Ending, String> {
        let hang = self.get("hang")?.unwrap_or_default();
        match (self.get("exitCode")?, self.get::<String>("signal")?, hang) {
            (code, None, false) => Ok(Ending::Exit(code.unwrap_or(0))),
            (None, None, true) => Ok(Ending::Hang),
            (None, Some(given), false) => match SIGNALS.iter().find(|(name, _)| *name == given) {
                Some((_, signal)) => Ok(Ending::Signal(*signal)),
                None => {
                    let hint = suggest(&given, SIGNALS.map(|(name, _)| name));
                    Err(format!("unknown signal `{given}`; {hint}"))
                }
            },
            _ => Err("give only one of `exitCode`, `signal` and `hang`".to_owned()),
        }
    }
}
