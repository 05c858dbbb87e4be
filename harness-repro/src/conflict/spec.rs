//! `repro.json`: the extensions, the steps and the failure to look for.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use harness_document::{Document, Node};
use harness_process::internal::RealPath;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Error;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Spec {
    version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) pi: Option<Program>,
    pub(super) extensions: Vec<Extension>,
    pub(super) failure: Target,
    #[serde(default)]
    pub(super) steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<Model>,
    #[serde(default)]
    watch: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) ignore_stderr: Vec<String>,
    #[serde(default = "number::<2>")]
    pub(super) repetitions: usize,
    #[serde(default = "number::<10_000>")]
    pub(super) timeout_ms: usize,
    #[serde(default = "number::<200>")]
    pub(super) max_trials: usize,
}

fn number<const N: usize>() -> usize {
    N
}

/// How to start Pi. Exactly one field is set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Program {
    /// An executable: a name on `PATH`, or a path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) command: Option<PathBuf>,
    /// A script for Node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) cli: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Extension {
    pub(super) id: String,
    pub(super) path: PathBuf,
    #[serde(default)]
    required: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Target {
    pub(super) source: Source,
    pub(super) contains: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Source {
    ExtensionError,
    Stderr,
    RpcError,
    AssistantError,
    ToolError,
}

impl Source {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ExtensionError => "extension_error",
            Self::Stderr => "stderr",
            Self::RpcError => "rpc_error",
            Self::AssistantError => "assistant_error",
            Self::ToolError => "tool_error",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Step {
    pub(super) message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wait_for: Option<WaitFor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WaitFor {
    Response,
    AgentSettled,
}

impl Step {
    /// The slash command that it runs. A message that starts with a path runs none.
    pub(super) fn command(&self) -> Option<&str> {
        let name = self.message.strip_prefix('/')?.split(' ').next()?;
        (self.wait_for == Some(WaitFor::Response) || !name.contains('/')).then_some(name)
    }

    pub(super) fn awaits_a_run(&self) -> bool {
        self.wait_for.map_or(self.command().is_none(), |wait| wait == WaitFor::AgentSettled)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Model {
    pub(super) replies: Vec<Reply>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Reply {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) tool_calls: Vec<ToolCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolCall {
    pub(super) name: String,
    #[serde(default)]
    pub(super) arguments: Map<String, Value>,
}

/// What is wrong with a key, which is given as a path such as `steps[0].message`.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` {why}")]
pub(super) struct Flaw {
    key: String,
    why: String,
}

impl Flaw {
    fn new(key: impl Into<String>, why: impl Into<String>) -> Self {
        Self { key: key.into(), why: why.into() }
    }

    fn place<'a>(&self, root: &'a Node) -> &'a Node {
        self.key.split(['.', '[', ']']).fold(root, |node, part| match part.parse::<usize>() {
            Ok(index) => node.items().get(index).unwrap_or(node),
            Err(_) => node.field(part).map_or(node, |(_, value)| value),
        })
    }
}

fn require(holds: bool, key: impl Into<String>, why: &str) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw::new(key, why)) }
}

impl Spec {
    /// Reads and checks a file, and makes its paths absolute, but for those of `pi`.
    pub(super) fn read(file: &Path) -> Result<Self, Error> {
        let document = Document::read(file)?;
        let root = &document.root;
        let invalid = |flaw: Flaw| document.invalid(flaw.place(root).problem(flaw.to_string()));
        // First, since a later version may have keys that would be reported as misspelt.
        require(root.unknown_version().is_none(), "version", "must be 1").map_err(invalid)?;
        let mut spec: Self = root.read().map_err(|problem| document.invalid(problem))?;
        spec.resolve(folder_of(file)).and_then(|()| spec.check()).map_err(invalid)?;
        Ok(spec)
    }

    fn resolve(&mut self, folder: &Path) -> Result<(), Flaw> {
        let extensions = self.extensions.iter_mut().enumerate();
        let extensions =
            extensions.map(|(at, it)| (format!("extensions[{at}].path"), &mut it.path));
        let watched =
            self.watch.iter_mut().enumerate().map(|(at, it)| (format!("watch[{at}]"), it));
        for (key, path) in extensions.chain(watched) {
            let found = real_file(&folder.join(&path));
            *path = found.map_err(|why| Flaw::new(key, format!("must name a file: {why}")))?;
        }
        Ok(())
    }

    pub(super) fn check(&self) -> Result<(), Flaw> {
        let has_text = |text: &str| !text.trim().is_empty();
        require((2..=10).contains(&self.repetitions), "repetitions", "must be from 2 to 10")?;
        require(self.timeout_ms > 0, "timeoutMs", "must be at least 1")?;
        require(self.max_trials > 0, "maxTrials", "must be at least 1")?;
        let is_distinctive = has_text(&self.failure.contains);
        require(is_distinctive, "failure.contains", "is blank, so it would match any error")?;
        let is_clear = self.pi.as_ref().is_none_or(|pi| pi.command.is_some() != pi.cli.is_some());
        require(is_clear, "pi", "takes exactly one of `command` and `cli`")?;
        for (at, text) in self.ignore_stderr.iter().enumerate() {
            let fits = has_text(text) && !text.contains('\n');
            require(
                fits,
                format!("ignoreStderr[{at}]"),
                "must be part of one line, and not blank",
            )?;
        }
        for (at, step) in self.steps.iter().enumerate() {
            require(has_text(&step.message), format!("steps[{at}].message"), "is blank")?;
        }
        for (at, reply) in self.model.iter().flat_map(|model| &model.replies).enumerate() {
            let answers = reply.text.is_some() || !reply.tool_calls.is_empty();
            require(answers, format!("model.replies[{at}]"), "needs `text` or `toolCalls`")?;
        }
        let (mut ids, mut paths) = (HashSet::new(), HashMap::new());
        for (at, Extension { id, path, .. }) in self.extensions.iter().enumerate() {
            require(has_text(id), format!("extensions[{at}].id"), "is blank")?;
            require(ids.insert(id), format!("extensions[{at}].id"), "is used twice")?;
            if let Some(first) = paths.insert(path, id) {
                let why = format!("is the same file as that of `{first}`");
                return Err(Flaw::new(format!("extensions[{at}].path"), why));
            }
        }
        Ok(())
    }

    /// For each extension, the atom that it belongs to, or `None` if it is always kept.
    pub(super) fn atoms(&self) -> Vec<Option<usize>> {
        let required = self.extensions.iter().filter(|extension| extension.required);
        let required: HashSet<_> = required.map(Extension::unit).collect();
        let mut atoms = HashMap::new();
        let units = self.extensions.iter().map(Extension::unit);
        units
            .map(|unit| {
                let next = atoms.len();
                (!required.contains(&unit)).then(|| *atoms.entry(unit).or_insert(next))
            })
            .collect()
    }

    /// The same with only the extensions that have these ids.
    pub(super) fn with_only(&self, ids: &[String]) -> Self {
        let mut spec = self.clone();
        spec.extensions.retain(|extension| ids.contains(&extension.id));
        spec
    }

    /// The files to fingerprint.
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        let extensions = self.extensions.iter().map(|extension| &extension.path);
        let cli = self.pi.iter().flat_map(|pi| &pi.cli);
        extensions.chain(&self.watch).chain(cli).map(PathBuf::as_path)
    }
}

/// What is removed as one.
#[derive(PartialEq, Eq, Hash)]
enum Unit<'a> {
    Group(&'a str),
    Alone(&'a str),
}

impl Extension {
    fn unit(&self) -> Unit<'_> {
        self.group.as_deref().map_or(Unit::Alone(&self.id), Unit::Group)
    }
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub(super) fn real_file(path: &Path) -> Result<PathBuf, String> {
    let shown = path.display();
    match path.real() {
        Err(cause) => Err(format!("cannot find {shown}: {cause}")),
        Ok(real) if !real.is_file() => Err(format!("{shown} is not a file")),
        Ok(real) if real.to_str().is_none() => Err(format!("the path of {shown} is not UTF-8")),
        Ok(real) => Ok(real),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_group_is_one_atom_and_one_required_member_keeps_it(
            given in prop::collection::vec((prop::option::of(0..3u8), prop::bool::weighted(0.2)), 0..9),
        ) {
            // Groups are named like ids, which must not join them.
            let entry = |(id, (group, required)): (usize, &(Option<u8>, bool))| json!({
                "id": id.to_string(), "path": "", "required": required,
                "group": group.map(|group| group.to_string()),
            });
            let spec: Spec = serde_json::from_value(json!({
                "version": 1, "failure": { "source": "stderr", "contains": "x" },
                "extensions": Value::from_iter(given.iter().enumerate().map(entry)),
            })).unwrap();
            let atoms = spec.atoms();
            let together = |a: usize, b: usize| a == b || given[a].0.is_some() && given[a].0 == given[b].0;
            for a in 0..given.len() {
                prop_assert_eq!(atoms[a].is_none(), (0..given.len()).any(|b| together(a, b) && given[b].1));
                for b in (0..given.len()).filter(|_| atoms[a].is_some()) {
                    prop_assert_eq!(atoms[a] == atoms[b], together(a, b));
                }
            }
        }
    }
}
