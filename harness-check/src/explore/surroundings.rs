//! Varies what a package meets: its variables and flags, its files, and what programs and servers answer.

use fastrand::Rng;
use harness_core::prelude::*;

use super::frontier::Origin;
use super::stock::Stock;
use super::words::Words;
use crate::arguments::{WORDS, ordinary_text, value_named};
use crate::trial::{SECOND_MODEL, Setup, Source, World};
use crate::vocabulary::Vocabulary;

/// With more, an answer is mostly noise, and a fault is slow to cut down.
const LARGEST_ANSWER: usize = 6000;
/// To ask for one of these is to take the value for a list.
const OF_LISTS: [&str; 8] = ["0", "length", "map", "filter", "forEach", "find", "some", "slice"];
/// With one of these, an answer mostly ends the work.
const REFUSALS: [&str; 5] = ["error", "errors", "err", "disabled", "isError"];

pub(super) struct Furnisher<'a> {
    pub(super) stock: &'a Stock,
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) words: &'a Words,
    pub(super) random: &'a mut Rng,
}

impl Furnisher<'_> {
    /// Changes one thing that `origin` has met.
    pub(super) fn vary(&mut self, origin: &Origin, setup: &mut Setup) {
        let variables: Vec<_> = origin.variables.iter().map(String::as_str).collect();
        let flags: Vec<_> =
            self.stock.controls.flags.iter().map(|flag| flag.name.as_str()).collect();
        let any_variable =
            self.random.choice(&variables).copied().filter(|_| self.random.u8(..8) == 0);
        if let Some(name) = self.words.named(&variables, self.random).or(any_variable) {
            let own = self
                .words
                .own(self.random)
                .filter(|word| self.random.bool() && !word.contains('\0'));
            setup.variables.extend(
                value_for(name).map(|value| (name.to_owned(), own.unwrap_or(value.to_owned()))),
            );
        } else if let Some(name) = self.words.named(&flags, self.random) {
            let takes_text =
                self.stock.controls.flags.iter().any(|flag| flag.name == name && flag.takes_text);
            setup.flags.insert(
                name.to_owned(),
                takes_text.then(|| self.words.own(self.random).unwrap_or(WORDS[0].to_owned())),
            );
        } else if !origin.sources.is_empty() {
            // Those of the step itself come first.
            let among = self.random.usize(1..=origin.sources.len());
            let (source, is_folder) = &origin.sources[self.random.usize(..among)];
            if !matches!(source, Source::File(_)) && self.random.u8(..4) == 0 {
                setup.world = self.random.choice([World::Absent, World::Failing, World::Working]);
            } else {
                self.furnish(source, *is_folder, setup);
            }
        }
    }

    /// Gives `source` an answer, or a richer one.
    pub(super) fn furnish(&mut self, source: &Source, is_folder: bool, setup: &mut Setup) {
        let answer = match source {
            Source::File(path) if is_folder => {
                for name in &WORDS[..self.vocabulary.documents.pages.len().clamp(1, 6)] {
                    setup.answer(Source::File(format!("{path}/{name}.md")), self.page().into());
                }
                return;
            }
            Source::File(path) if !path.ends_with(".json") => self.page().into(),
            Source::File(_) => self.settings(source, setup),
            _ if self.stock.wanted.contains_key(source) && self.random.u8(..4) > 0 => self.grown(source, setup),
            _ => match self.random.u8(..5) {
                0 => self.with_a_hint(json!({})),
                1 => json!([{}]),
                2 if matches!(source, Source::Server(_)) => {
                    format!("<html><head><title>Notes</title></head><body><article><p>{}</p></article></body></html>", ordinary_text().repeat(6)).into()
                }
                _ => (0..self.random.usize(1..4)).map(|_| self.words.own(self.random).unwrap_or(".".to_owned()) + "\n").collect::<String>().into(),
            },
        };
        if answer.to_string().len() < LARGEST_ANSWER {
            setup.answer(source.clone(), answer);
        }
    }

    /// An example with front matter, which names a model that exists and perhaps a key that the condition reads.
    fn page(&mut self) -> String {
        let Some(page) = self.random.choice(&self.vocabulary.documents.pages) else {
            return ordinary_text();
        };
        let has_own_model = self.random.u8(..4) == 0;
        let mut lines: Vec<_> = page.lines().map(str::to_owned).collect();
        for line in lines.iter_mut().filter(|line| !has_own_model && line.starts_with("model:")) {
            *line = format!("model: {SECOND_MODEL}");
        }
        if let Some(key) = self
            .random
            .choice(&self.words.near.properties)
            .filter(|key| !page.contains(&format!("\n{key}:")))
        {
            lines.insert(
                1,
                format!(
                    "{key}: {}",
                    self.words.own(self.random).map_or_else(|| self.value_of(key), Value::from)
                ),
            );
        }
        lines.join("\n") + "\n"
    }

    /// An example from the documents that has what is wanted, or else what the code asks for.
    fn settings(&mut self, source: &Source, setup: &Setup) -> Value {
        let wanted =
            self.stock.wanted.get(source).into_iter().flatten().filter_map(|path| path.first());
        let keys: Vec<_> = wanted.chain(&self.words.near.properties).collect();
        let examples = &self.vocabulary.documents.objects;
        let fitting: Vec<_> = examples
            .iter()
            .filter(|example| keys.iter().any(|key| example.get(key).is_some()))
            .collect();
        let mut settings = setup
            .answers
            .get(source)
            .filter(|known| known.is_object())
            .cloned()
            .unwrap_or(json!({}));
        match (
            self.random.u8(..4),
            self.random.choice(fitting).or_else(|| self.random.choice(examples)),
        ) {
            (0 | 1, Some(Value::Object(example))) => {
                example.iter().for_each(|(key, value)| settings[key] = value.clone());
                settings
            }
            (0 | 2, _) if self.stock.wanted.contains_key(source) => self.grown(source, setup),
            _ => self.with_a_hint(settings),
        }
    }

    /// `answer` with one more property that the condition names.
    fn with_a_hint(&mut self, mut answer: Value) -> Value {
        if let Some(name) = self.random.choice(&self.words.near.properties) {
            answer[name] =
                self.words.own(self.random).map_or_else(|| self.value_of(name), Value::from);
        }
        answer
    }

    /// The source's present answer, with most of what the package has missed in it.
    pub(super) fn grown(&mut self, source: &Source, setup: &Setup) -> Value {
        let mut answer = setup
            .answers
            .get(source)
            .filter(|known| !known.is_string())
            .cloned()
            .unwrap_or(json!({}));
        let paths = self.stock.wanted.get(source).into_iter().flatten();
        // Settings check each other, so many made-up ones at once are seldom accepted.
        let odds =
            if matches!(source, Source::File(_)) { 2 + paths.clone().count() / 4 } else { 1 };
        for path in paths {
            let Some((key, above)) = path.split_last() else { continue };
            let pointer: String = above
                .iter()
                .map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")))
                .collect();
            let is_wanted =
                self.random.usize(..if REFUSALS.contains(&key.as_str()) { 8 } else { odds }) == 0;
            match answer.pointer_mut(&pointer) {
                Some(parent) if OF_LISTS.contains(&key.as_str()) => match parent {
                    Value::Object(_) => *parent = json!([parent.take()]),
                    Value::Array(items) if items.is_empty() => items.push(json!({})),
                    _ => {}
                },
                Some(Value::Object(fields))
                    if is_wanted && (!fields.contains_key(key) || self.random.u8(..8) == 0) =>
                {
                    fields.insert(key.clone(), self.value_of(key));
                }
                _ => {}
            }
        }
        answer
    }

    fn value_of(&mut self, property: &str) -> Value {
        let taken_for = self.vocabulary.value_of(property, self.random).filter(|value| value != "");
        let model = property.to_lowercase().ends_with("model").then(|| SECOND_MODEL.into());
        model.or(taken_for).unwrap_or_else(|| value_named(property))
    }
}

/// A value that suits a variable's name, unless it would change Node or Pi rather than the package.
pub(super) fn value_for(name: &str) -> Option<&'static str> {
    let upper = name.to_uppercase();
    let has = |parts: &[&str]| upper.split('_').any(|part| parts.contains(&part));
    let is_not_the_packages = [
        "NODE_",
        "LD_",
        "DYLD_",
        "JITI_",
        "PI_CODING_AGENT",
        "PI_PACKAGE_DIR",
        "PI_HARNESS_",
        "UV_",
        "SSL_",
        "OPENSSL_",
    ]
    .iter()
    .any(|prefix| upper.starts_with(prefix));
    Some(match () {
        () if is_not_the_packages || has(&["PROXY"]) || name.contains(['=', '\0']) => return None,
        () if has(&["URL", "URI", "ENDPOINT", "WEBHOOK"]) => "https://example.com/service",
        () if has(&["DIR", "HOME", "ROOT", "FOLDER"]) => ".",
        () if has(&["FILE", "PATH"]) => "named.txt",
        () if has(&["MS", "TIMEOUT", "PORT", "MAX", "LIMIT", "INTERVAL"]) => "5000",
        () => "1",
    })
}
