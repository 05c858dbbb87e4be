//! A scenario that has been read and found valid.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_core::Mode;
use harness_document::{At, Document, Invalid, Kind, Node, Problem, Source};
use harness_process::internal::RealPath;

use crate::format::{ScenarioKeys, SnapshotKeys};
use crate::lower::{Lowering, Needs};
use crate::script::{Script, Span};

/// The endings of scenario files' names.
pub const FILE_ENDINGS: [&str; 4] = [".pi.yaml", ".pi.yml", ".pi.json", ".pi.jsonc"];

/// Keys that a test adds to. Any other replaces the file's.
const MERGED: [&str; 7] = ["env", "files", "flags", "settings", "mockTools", "mockUI", "mockMcp"];

/// One scenario, with what it inherits from its file. Cloning is cheap.
///
/// Reading finds every fault that can be found without Pi:
///
/// ```
/// use harness_scenario::Scenario;
///
/// let text = "script: [{ when: Hello, then: [{ say: Hi. }] }]";
/// let invalid = Scenario::parse("hello.pi.yaml".as_ref(), text.as_bytes()).unwrap_err();
/// assert_eq!(invalid.problem.message, "unknown key `say`: did you mean `says`?");
/// ```
///
/// A run gives a result, whatever goes wrong:
///
/// ```
/// use harness_scenario::{FailureKind, Mode, RunOptions, Scenario, Selection, Toolchain};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let text = "script: [{ when: Hello }]";
/// let scenarios = Scenario::parse("hello.pi.yaml".as_ref(), text.as_bytes())?;
/// let toolchain = Toolchain::resolve(&Selection::new()).await?;
/// let result = scenarios[0].run(Mode::Session, &toolchain, &RunOptions::new()).await;
/// assert_eq!(result.failures[0].kind, FailureKind::PlaybookExhausted);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Scenario(Arc<Parts>);

struct Parts {
    source: Arc<Source>,
    name: String,
    node: Node,
    modes: Option<Vec<Mode>>,
    /// The place of `snapshot: true`.
    snapshot: Option<Span>,
    snapshot_has_bus: bool,
    script: Script,
    needs: Needs,
}

impl Scenario {
    /// Reads the scenarios of a file.
    pub fn read(path: &Path) -> Result<Vec<Self>, Invalid> {
        Self::from_document(&Document::read(path)?)
    }

    /// Reads `bytes` as the content of the file at `path`, which need not exist.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Self>, Invalid> {
        Self::from_document(&Document::parse(path, bytes)?)
    }

    /// The scenarios of a parsed file.
    pub fn from_document(document: &Document) -> Result<Vec<Self>, Invalid> {
        Self::all_of(document).map_err(|problem| document.invalid(problem))
    }

    fn all_of(Document { source, root, .. }: &Document) -> Result<Vec<Self>, Problem> {
        // First, since a later format may have keys that would be reported as misspelt.
        check_version(root)?;
        let file: ScenarioKeys = root.read()?;
        let name = file.name.map_or_else(|| file_stem(source.path()), |name| name.0.value);
        let Some(tests) = file.tests else {
            return Ok(vec![Self::new(source, name, root.clone())?]);
        };
        let nodes: Vec<Node> = tests.read()?;
        if nodes.is_empty() {
            return Err(tests.problem("`tests` lists no scenario"));
        }
        let mut snapshots = std::collections::HashSet::new();
        let scenarios = nodes.iter().zip(1..).map(|(test, number)| {
            check_version(test)?;
            let own: ScenarioKeys = test.read()?;
            if let Some(nested) = own.tests {
                return Err(nested.problem("`tests` cannot be nested"));
            }
            let name = own.name.map_or_else(|| format!("{name} #{number}"), |name| name.0.value);
            let scenario = Self::new(source, name, inherit(root, test, true)?)?;
            if scenario.snapshot_key().is_some() && !snapshots.insert(slug(scenario.name())) {
                return Err(test.problem(
                    "this would share a snapshot file with an earlier test: give it another name",
                ));
            }
            Ok(scenario)
        });
        scenarios.collect()
    }

    fn new(source: &Arc<Source>, name: String, node: Node) -> Result<Self, Problem> {
        let keys: At<ScenarioKeys> = node.read()?;
        let (script, needs) = lower(&keys, folder_of(source.path()))?;
        let ScenarioKeys { modes, snapshot, .. } = keys.value;
        let modes = modes.map(|modes| modes.value);
        modes.iter().flatten().try_for_each(|&mode| needs.check(mode))?;
        let (is_on, snapshot_has_bus) = match &snapshot {
            None => (false, false),
            Some(keys) if matches!(keys.kind(), harness_document::Kind::Object(_)) => {
                (true, keys.read::<SnapshotKeys>()?.bus)
            }
            Some(switch) => (switch.read()?, false),
        };
        let snapshot = snapshot.filter(|_| is_on).map(|key| key.span());
        let source = source.clone();
        Ok(Self(Arc::new(Parts {
            source,
            name,
            node,
            modes,
            snapshot,
            snapshot_has_bus,
            script,
            needs,
        })))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its file.
    pub fn source(&self) -> &Arc<Source> {
        &self.0.source
    }

    /// The folder that its paths start from.
    pub fn folder(&self) -> PathBuf {
        folder_of(self.source().path())
    }

    /// Its keys, inherited ones included, as written.
    pub fn node(&self) -> &Node {
        &self.0.node
    }

    /// The modes that it lists, if it has the key.
    pub fn modes(&self) -> Option<&[Mode]> {
        self.0.modes.as_deref()
    }

    /// Refuses a mode that lacks an operation or a field that the scenario uses.
    pub fn check_mode(&self, mode: Mode) -> Result<(), Invalid> {
        let checked = self.0.needs.check(mode);
        checked.map_err(|problem| Invalid::new(self.source().clone(), problem))
    }

    pub(crate) fn script(&self) -> &Script {
        &self.0.script
    }

    /// Where it asks for a snapshot, if it does.
    pub(crate) fn snapshot_has_bus(&self) -> bool {
        self.0.snapshot_has_bus
    }

    pub(crate) fn snapshot_key(&self) -> Option<&Span> {
        self.0.snapshot.as_ref()
    }
}

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scenario")
            .field("file", &self.source().path())
            .field("name", &self.name())
            .finish()
    }
}

fn lower(keys: &At<ScenarioKeys>, folder: PathBuf) -> Result<(Script, Needs), Problem> {
    let mut lowering = Lowering::new(folder);
    lowering.declare(keys.script.iter().flat_map(|entry| &entry.then))?;
    lowering.declare(keys.children.iter().flat_map(|child| &child.then))?;
    let script = Script {
        settings: Arc::new(lowering.settings(keys)?),
        entries: lowering.entries(&keys.script)?,
        expect: keys.expect.as_ref().map(|node| lowering.record_pattern(node)).transpose()?,
        captures: lowering.captures().cloned().collect(),
    };
    let loads_nothing = keys.extensions.is_empty() && keys.skills.is_empty();
    if loads_nothing && script.entries.is_empty() && script.expect.is_none() {
        let message = "the scenario is empty: it needs a `script`, `extensions` or an `expect`";
        return Err(keys.node.problem(message));
    }
    Ok((script, lowering.needs().clone()))
}

fn check_version(node: &Node) -> Result<(), Problem> {
    match node.unknown_version() {
        Some(version) => Err(version.problem("this pi-harness reads `version: 1` only")),
        None => Ok(()),
    }
}

fn inherit(parent: &Node, own: &Node, top: bool) -> Result<Node, Problem> {
    let is_object = |node: &Node| matches!(node.kind(), Kind::Object(_));
    let name = |key: &Node| key.as_text().unwrap_or_default().to_owned();
    let own_names: std::collections::HashSet<_> =
        own.fields().iter().map(|(key, _)| name(key)).collect();
    let is_inherited = |key: &Node| {
        !(own_names.contains(&name(key)) || top && matches!(name(key).as_str(), "tests" | "name"))
    };
    let mut fields: Vec<_> =
        parent.fields().iter().filter(|(key, _)| is_inherited(key)).cloned().collect();
    for (key, value) in own.fields() {
        let merges = top && MERGED.contains(&name(key).as_str()) && is_object(value);
        let value = match merges.then(|| parent.field(&name(key))).flatten() {
            Some((_, inherited)) => inherit(inherited, value, false)?,
            None => value.clone(),
        };
        fields.push((key.clone(), value));
    }
    Node::new(own.span(), Kind::Object(fields))
}

/// The file's name without its ending.
pub(crate) fn file_stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    FILE_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

/// A name as a part of a file's name.
pub(crate) fn slug(name: &str) -> String {
    let words =
        name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
    slug[..slug.floor_char_boundary(120)].to_owned()
}

fn folder_of(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = absolute.parent().unwrap_or(&absolute);
    folder.real().unwrap_or_else(|_| folder.to_owned())
}
