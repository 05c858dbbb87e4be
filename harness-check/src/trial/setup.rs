//! The circumstances of a trial.

use std::collections::BTreeMap;
use std::fmt;

use harness_core::internal::head;
use harness_core::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arguments::{HUGE_FILE, ORDINARY_FILE, ordinary_text};

/// The terminal widths that are tried.
pub(crate) const WIDTHS: [u16; 3] = [40, 80, 120];
pub(crate) const ROWS: u16 = 40;

/// A settings file that does not parse, with a word that shows whether its text was kept.
pub(crate) const MALFORMED: &str = r#"{ "precious": true "#;
pub(crate) const MARKER: &str = "precious";

/// What the harness puts the scripted model's key in the place of.
pub(crate) const MODEL_KEY: &str = "{{harness.modelKey}}";
/// The shell of a user who has chosen one.
pub(crate) const OWN_SHELL: &str = harness_process::internal::OTHER_SHELL;

pub(crate) const ERROR_PAGE: &str = "<html><body><h1>502 Bad Gateway</h1></body></html>";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setup {
    pub(crate) mode: Mode,
    pub(crate) columns: u16,
    /// With one, the package is contained.
    pub(crate) world: Option<World>,
    pub(crate) variables: BTreeMap<String, String>,
    /// The package's flags, each with its text if it takes one.
    pub(crate) flags: BTreeMap<String, Option<String>>,
    /// A provider of the package's, which has the scripted model's key.
    pub(crate) provider: Option<String>,
    /// Whether the user has another agent folder and another shell than the usual ones.
    pub(crate) is_customised: bool,
    /// The path of a settings file that does not parse.
    pub(crate) malformed: Option<String>,
    /// What these programs print, these servers answer and these files hold, whatever the world.
    pub(crate) answers: BTreeMap<Source, Value>,
    /// Whether the process's folder is another than the project, as in a resumed session.
    pub(crate) is_elsewhere: bool,
    /// Whether each made-up value has whatever the package looks for in it.
    pub(crate) is_obliging: bool,
}

/// How the programs and the servers that the package calls behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum World {
    /// Programs are not installed, and connections are refused.
    Absent,
    /// Programs exit with an error, and servers answer with an error page.
    Failing,
    /// They succeed, with nothing to say.
    Working,
    /// They never end.
    Slow,
}

/// Something that the package takes data from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Program(String),
    /// An address without its query.
    Server(String),
    /// A path as a scenario has it.
    File(String),
}

impl Setup {
    pub(crate) fn plain(mode: Mode) -> Self {
        Self {
            mode,
            columns: WIDTHS[0],
            world: None,
            variables: BTreeMap::new(),
            flags: BTreeMap::new(),
            provider: None,
            is_customised: false,
            malformed: None,
            answers: BTreeMap::new(),
            is_elsewhere: false,
            is_obliging: false,
        }
    }

    /// Whether the user has set the package up in some way.
    pub(crate) fn is_configured(&self) -> bool {
        !self.variables.is_empty()
            || !self.flags.is_empty()
            || self.answers.keys().any(|source| matches!(source, Source::File(_)))
    }

    /// Pi's settings.
    pub(crate) fn settings(&self) -> Value {
        let mut settings = json!({});
        if self.mode == Mode::Tui {
            settings["tuiMode"] = "regular".into();
        }
        if self.mode != Mode::Tui || self.world.is_some() {
            settings["compaction"] = json!({ "keepRecentTokens": 1 });
        }
        if self.is_customised {
            settings["shellPath"] = OWN_SHELL.into();
        }
        settings
    }

    /// Gives a source an answer, unless it is a file that cannot be there.
    pub(crate) fn answer(&mut self, source: Source, answer: Value) {
        if let Source::File(path) = &source {
            let is_within = |one: &str, other: &str| {
                one.strip_prefix(other).is_some_and(|rest| rest.starts_with('/'))
            };
            let given = self.answers.keys().filter_map(|other| {
                if let Source::File(other) = other { Some(other.as_str()) } else { None }
            });
            let mut others =
                given.chain([ORDINARY_FILE, HUGE_FILE]).chain(self.malformed.as_deref());
            if Self::is_pis_own(path)
                || others.any(|other| is_within(path, other) || is_within(other, path))
            {
                return;
            }
        }
        self.answers.insert(source, answer);
    }

    /// Takes away the files that were made up for the package.
    pub(crate) fn remove_files(&mut self) {
        self.answers.retain(|source, _| !matches!(source, Source::File(_)));
        self.malformed = None;
    }

    /// Whether Pi itself reads this file when it starts.
    pub(crate) fn is_pis_own(path: &str) -> bool {
        path == ".pi/settings.json"
            || ["settings", "models", "auth", "mcp", "keybindings", "trust"]
                .iter()
                .any(|name| path == format!("~/.pi/agent/{name}.json"))
    }

    /// The files that are there from the start. A broken one of Pi's own is written after that.
    pub(crate) fn files(&self) -> BTreeMap<String, String> {
        let given = self.texts().filter_map(|(source, text)| match source {
            Source::File(path) => Some((path.clone(), text)),
            _ => None,
        });
        let malformed = self.malformed.iter().filter(|path| !Self::is_pis_own(path));
        let malformed = malformed.map(|path| (path.clone(), MALFORMED.to_owned()));
        let key = |provider: &str| {
            json!({ provider: { "type": "api_key", "key": MODEL_KEY } }).to_string()
        };
        let keys = self
            .provider
            .iter()
            .map(|provider| ("~/.pi/agent/auth.json".to_owned(), key(provider)));
        [(ORDINARY_FILE.to_owned(), ordinary_text())]
            .into_iter()
            .chain(keys)
            .chain(given)
            .chain(malformed)
            .collect()
    }

    /// Each answer as it is sent.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (&Source, String)> {
        self.answers.iter().map(|(source, answer)| match answer {
            Value::String(text) => (source, text.clone()),
            json => (source, made_up_json(json)),
        })
    }

    /// What is unusual about it, in words.
    pub(crate) fn circumstances(&self) -> Vec<String> {
        let flags = self.flags.iter().map(|(name, text)| {
            format!(
                "with --{name}{}",
                text.iter().map(|text| format!("={text}")).collect::<String>()
            )
        });
        let variables = self.variables.iter().map(|(name, value)| format!("with {name}={value}"));
        let answers = self.answers.iter().map(|(source, answer)| {
            format!("when {source} gives {}", head(&answer.to_string(), 200))
        });
        let others = [
            self.is_customised.then(|| "with another agent folder and shell".to_owned()),
            (self.mode == Mode::Print).then(|| "with no UI".to_owned()),
            (self.columns != WIDTHS[0]).then(|| format!("at {} columns", self.columns)),
            self.malformed.as_ref().map(|path| format!("when {path} does not parse")),
        ];
        others.into_iter().flatten().chain(flags).chain(variables).chain(answers).collect()
    }
}

/// JSON with two tabs after its first bracket, by which the probe knows it when the package parses it.
pub(crate) fn made_up_json(json: &Value) -> String {
    let text = json.to_string();
    if text.starts_with(['{', '[']) { format!("{}\t\t{}", &text[..1], &text[1..]) } else { text }
}

impl Source {
    /// Whether the next run would use this name too. One with a long number in it is mostly of its own run.
    pub(crate) fn is_lasting(name: &str) -> bool {
        let is_an_id =
            |part: &str| part.len() >= 6 && part.bytes().any(|byte| byte.is_ascii_digit());
        !name.contains("pi-harness-") && !name.split(|c: char| !c.is_ascii_hexdigit()).any(is_an_id)
    }

    pub(crate) fn server(url: &str) -> Self {
        Self::Server(url.split('?').next().unwrap_or_default().to_owned())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(name) => write!(f, "`{name}`"),
            Self::Server(name) | Self::File(name) => f.write_str(name),
        }
    }
}
