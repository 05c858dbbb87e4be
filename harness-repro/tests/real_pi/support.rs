//! A folder of extensions to reduce.

use std::future::pending;
use std::path::{Path, PathBuf};

use harness_process::internal::{RealPath, write_file};
use harness_repro::{Error, Options, Summary};
use serde_json::{Value, json};

pub(crate) const IDLE: &str = "";
pub(crate) const THROWS: &str = "pi.on('session_start', () => { throw new Error('TARGET hit'); });";

pub(crate) struct Case {
    folder: tempfile::TempDir,
    pub(crate) repro: Value,
    pub(crate) options: Options,
}

pub(crate) struct Outcome {
    pub(crate) summary: Summary,
    pub(crate) report: Value,
    /// The progress, as a user reads it.
    pub(crate) log: String,
}

impl Case {
    /// Extensions by id, each with the body of its factory. The target is an error with `TARGET`.
    pub(crate) fn new(extensions: &[(&str, &str)]) -> Self {
        let entry = |(id, _): &(&str, &str)| json!({ "id": id, "path": format!("{id}.ts") });
        let repro = json!({
            "version": 1, "extensions": Value::from_iter(extensions.iter().map(entry)),
            "failure": { "source": "extension_error", "contains": "TARGET" }, "timeoutMs": 60_000,
        });
        let folder = tempfile::Builder::new().prefix("répro case ").tempdir().unwrap();
        let case = Self { folder, repro, options: Options::new().jobs(2) };
        for (id, body) in extensions {
            let head = format!("import fs from 'node:fs'; const here = {:?};", case.path(""));
            case.write(&format!("{id}.ts"), &format!("{head} export default (pi) => {{ {body} }}"));
        }
        case
    }

    pub(crate) fn set(mut self, key: &str, value: Value) -> Self {
        self.repro[key] = value;
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().real().unwrap().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        write_file(&self.path(name), text).unwrap();
    }

    pub(crate) async fn reduce(&self) -> Outcome {
        self.write("repro.json", &self.repro.to_string());
        self.reduce_file(&self.path("repro.json"), "out").await
    }

    pub(crate) async fn reduce_file(&self, file: &Path, out: &str) -> Outcome {
        let (options, mut log) = (self.options.clone().out(self.path(out)), String::new());
        let progress = |step| log += &format!("{step}\n");
        let summary = harness_repro::reduce(file, &options, progress, pending()).await.unwrap();
        let report = serde_json::from_slice(&std::fs::read(&summary.report).unwrap()).unwrap();
        Outcome { summary, report, log }
    }

    /// Checks the full set alone, which is enough to see how its trials are judged.
    pub(crate) async fn baseline(self) -> Outcome {
        self.set("maxTrials", json!(2)).reduce().await
    }

    pub(crate) async fn replay(&self, out: &str) -> Result<Summary, Error> {
        let options = Options::new().jobs(2).out(self.path(out));
        harness_repro::replay(self.path("out/report.json"), &options, drop, pending()).await
    }
}

impl Outcome {
    #[track_caller]
    pub(crate) fn is(&self, status: &str, selected: &[&str], minimality: &str) {
        let found = ["status", "selected", "minimality"].map(|key| &self.report[key]);
        assert_eq!(json!(found), json!([status, selected, minimality]), "\n{}", self.log);
    }

    /// Asserts the baseline's verdict, or its reason if it is unresolved, and what the user is told.
    #[track_caller]
    pub(crate) fn judged(&self, verdict_or_reason: &str, told: &str) {
        let check = &self.report["candidates"][0];
        let found = check["reason"].as_str().or(check["verdict"].as_str());
        assert_eq!(found, Some(verdict_or_reason), "\n{}", self.log);
        assert!(self.log.contains(told), "no {told:?} in\n{}", self.log);
    }
}
