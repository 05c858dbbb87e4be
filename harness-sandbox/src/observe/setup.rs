//! The circumstances of one Pi process, for a builder and for a scenario alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use harness_core::prelude::*;
use harness_driver::{Builder, HttpFault, HttpReply};
use serde_json::Map;

use crate::arguments::{HUGE_FILE, HUGE_PAGE, ORDINARY_FILE, huge_text, ordinary_text};
use crate::probe::World;

/// The terminal widths that are tried.
pub(super) const WIDTHS: [u16; 3] = [40, 80, 120];
pub(super) const ROWS: u16 = 40;

/// A settings file that does not parse, with a word that shows whether its text was kept.
pub(super) const MALFORMED: &str = r#"{ "precious": true "#;
pub(crate) const MARKER: &str = "precious";

/// A menu may come back for as long as something is chosen, so after this many dialogs the user leaves.
const MOST_ACCEPTED: usize = 6;
/// One that comes back even then ends the run, with this message.
const MOST_DIALOGS: usize = 100;
pub(super) const DIALOGS_GO_ON: &str = "the package keeps opening dialogs";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setup {
    pub(crate) mode: Mode,
    /// With one, the package is contained.
    pub(crate) world: Option<World>,
    /// The user accepts dialogs and takes the option with this index, or with none declines.
    pub(crate) choice: Option<usize>,
    pub(crate) variable: Option<(String, String)>,
    /// The path of a settings file that does not parse.
    pub(crate) malformed: Option<String>,
    pub(crate) measures_coverage: bool,
}

impl Setup {
    /// Agreeing to an unknown package's question could make it do anything, so the user declines.
    pub(crate) fn plain(mode: Mode) -> Self {
        Self {
            mode,
            world: None,
            choice: None,
            variable: None,
            malformed: None,
            measures_coverage: false,
        }
    }

    fn settings(&self) -> Value {
        match self.mode {
            Mode::Tui => json!({ "tuiMode": "regular" }),
            _ => json!({ "compaction": { "keepRecentTokens": 1 } }),
        }
    }

    /// Whether the malformed file is one that Pi needs in order to start, and so is written after that.
    pub(super) fn is_malformed_later(&self) -> bool {
        ["settings", "models", "auth", "mcp"]
            .iter()
            .any(|name| self.malformed == Some(format!("~/.pi/agent/{name}.json")))
    }

    fn files(&self) -> Vec<(String, String)> {
        let malformed = self
            .malformed
            .iter()
            .filter(|_| !self.is_malformed_later())
            .map(|path| (path.clone(), MALFORMED.to_owned()));
        [(ORDINARY_FILE.to_owned(), ordinary_text())].into_iter().chain(malformed).collect()
    }

    /// `dialogs` counts those of the present step.
    pub(super) fn apply(&self, builder: Builder, dialogs: Arc<AtomicUsize>) -> Builder {
        let builder = self
            .files()
            .into_iter()
            .fold(builder, |builder, (path, text)| builder.file(path, text));
        let builder =
            self.variable.iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        let builder = builder
            .settings(self.settings())
            .terminal(WIDTHS[0], ROWS)
            .mock_ui(user(self.choice, dialogs));
        let Some(world) = self.world else { return builder };
        // The pattern makes it serve loopback too.
        let any = HttpReply::new().matching(json!({ "url": { "$not": HUGE_PAGE } }));
        let any = match world {
            World::Absent => any.fails(HttpFault::Refused),
            World::Failing => any.status(502).header("content-type", "text/html").body(ERROR_PAGE),
            World::Working => any.json(json!({})),
            World::Slow => any.fails(HttpFault::Stall),
        };
        let huge = HttpReply::new()
            .matching(json!({ "url": HUGE_PAGE }))
            .header("content-type", "text/plain")
            .body(huge_text());
        builder.mock_http([any, huge]).file(HUGE_FILE, huge_text()).context_window(10_000_000)
    }

    /// The keys of a scenario that meets what `record` shows this run to have met.
    pub(super) fn as_keys(&self, record: &Record, programs: &[&str]) -> Map<String, Value> {
        let files: Map<_, _> =
            self.files().into_iter().map(|(path, text)| (path, text.into())).collect();
        let mut keys = json!({ "modes": [self.mode], "settings": self.settings(), "files": files });
        if self.mode == Mode::Tui {
            keys["terminal"] = json!({ "cols": WIDTHS[0], "rows": ROWS });
        }
        self.variable.iter().for_each(|(name, value)| keys["env"][name] = value.as_str().into());
        for method in ["confirm", "select", "input", "editor"]
            .into_iter()
            .filter(|_| self.mode.is_interactive())
        {
            let answers: Vec<_> =
                record.ui_calls_for(method).iter().map(|call| call.return_value.clone()).collect();
            if !answers.is_empty() {
                keys["mockUI"][method] = answers.into();
            }
        }
        if let Some(world) = self.world {
            keys["mockHttp"] = match (record.http.first(), world) {
                (None, _) => json!([]),
                (Some(request), _) if request.url == HUGE_PAGE => json!([{ "body": huge_text() }]),
                (_, World::Absent) => json!([{ "fails": "refused" }]),
                (_, World::Failing) => json!([{ "status": 502, "body": ERROR_PAGE }]),
                (_, World::Working) => json!([{ "json": {} }]),
                (_, World::Slow) => json!([{ "fails": "stall" }]),
            };
            for program in programs.iter().filter(|program| !matches!(**program, "node" | "")) {
                let reply = match world {
                    World::Absent => {
                        keys["env"]["PATH"] = "/no-programs".into();
                        continue;
                    }
                    World::Failing => json!({ "exitCode": 1, "stderr": "It failed." }),
                    World::Working => json!({}),
                    World::Slow => json!({ "delayMs": 25_000 }),
                };
                *if *program == "pi" {
                    &mut keys["mockPi"]
                } else {
                    &mut keys["mockCommands"][program]
                } = reply;
            }
        }
        serde_json::from_value(keys).unwrap_or_default()
    }
}

const ERROR_PAGE: &str = "<html><body><h1>502 Bad Gateway</h1></body></html>";

fn user(choice: Option<usize>, dialogs: Arc<AtomicUsize>) -> MockUi {
    MockUi::new().answer_async(move |dialog| {
        let earlier = dialogs.fetch_add(1, Ordering::Relaxed);
        let answer = match (dialog, choice.filter(|_| earlier < MOST_ACCEPTED)) {
            _ if earlier > MOST_DIALOGS => Err(FailureKind::Limit.because(DIALOGS_GO_ON)),
            (harness_core::Dialog::Confirm { .. }, Some(_)) => Ok(true.into()),
            (harness_core::Dialog::Select { options, .. }, Some(choice)) => {
                Ok(json!(options.get(choice % options.len().max(1))))
            }
            (harness_core::Dialog::Editor { prefill: Some(text), .. }, Some(_)) => {
                Ok(text.as_str().into())
            }
            (_, Some(_)) => Ok("alpha".into()),
            (_, None) => Ok(Value::Null),
        };
        Some(std::future::ready(answer))
    })
}
