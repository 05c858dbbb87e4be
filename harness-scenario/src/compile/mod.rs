//! Finds every fault in a scenario that can be found without running it.

mod names;
mod script;

use std::path::{Component, Path};

use harness_core::Mode;
use harness_core::pattern::Shape;
use harness_core::playbook::Action;

use crate::document::{At, Kind, Node, Problem};
use crate::format::{CommandReplyKeys, Map, PiReplyKeys, ScenarioKeys};
use crate::run::{mocks, observed_paths};
use crate::schema::Text;
use crate::variables::{Placed, Variables};

/// Stand in for the run's folders, which do not exist yet.
const CWD: &str = "/the working directory";
const HOME: &str = "/the home";

/// Something that a scenario uses and not every mode has.
pub(crate) struct Need {
    node: Node,
    what: String,
    modes: Vec<Mode>,
}

impl Need {
    pub(crate) fn unmet_in(&self, mode: Mode) -> Option<Problem> {
        let modes: Vec<_> = self.modes.iter().map(|mode| mode.name()).collect();
        let message =
            || format!("`{mode}` mode has no {}: that needs `{}`", self.what, modes.join("`, `"));
        (!self.modes.contains(&mode)).then(|| self.node.problem(message()))
    }
}

struct Checker {
    /// Made-up values, with which every string can be expanded.
    variables: Variables,
    names: names::Names,
    needs: Vec<Need>,
}

/// The names that the scenario captures, and what it needs of a mode.
pub(crate) fn check(
    node: &Node,
    keys: &ScenarioKeys,
    folder: &Path,
) -> Result<(Vec<String>, Vec<Need>), Problem> {
    let names = names::Names::of(keys)?;
    let variables = Variables::default();
    let folders = [("cwd", CWD), ("home", HOME), ("pi", "/pi"), ("dir", &folder.to_string_lossy())];
    let captures = names.all().iter().map(|name| (name.as_str(), name.as_str()));
    folders
        .into_iter()
        .chain(captures)
        .for_each(|(name, value)| variables.set(name, Some(value.to_owned())));
    let mut checker = Checker { variables, names, needs: Vec::new() };
    checker.settings(node, keys, folder)?;
    checker.mocks(keys)?;
    checker.script(keys)?;
    if keys.script.is_empty()
        && keys.extensions.is_empty()
        && keys.expect.is_none()
        && keys.skills.is_empty()
    {
        return Err(
            node.problem("the scenario is empty: it needs a `script`, `extensions` or an `expect`")
        );
    }
    Ok((checker.names.all().to_vec(), checker.needs))
}

impl Checker {
    fn need(&mut self, node: &Node, what: impl Into<String>, has: impl Fn(Mode) -> bool) {
        let modes: Vec<_> = Mode::ALL.iter().copied().filter(|&mode| has(mode)).collect();
        if modes.len() < Mode::ALL.len() {
            self.needs.push(Need { node: node.clone(), what: what.into(), modes });
        }
    }

    fn need_action(&mut self, node: &Node, action: &Action) {
        self.need(node, format!("`{}` operation", node.as_text().unwrap_or_default()), |mode| {
            mode.can_do(action)
        });
    }

    fn settings(&mut self, node: &Node, keys: &ScenarioKeys, folder: &Path) -> Result<(), Problem> {
        const LATER: [&str; 6] =
            ["script", "expect", "children", "mockTools", "mockUI", "description"];
        let is_early = |key: &Node| {
            !LATER.contains(&key.as_text().unwrap_or_default()) && key.as_text() != Some("name")
        };
        for (_, value) in node.fields().iter().filter(|(key, _)| is_early(key)) {
            self.names.check_early(value)?;
        }
        if let Some(modes) = &keys.modes {
            let repeated = (0..modes.len()).find(|&index| modes[..index].contains(&modes[index]));
            match repeated {
                Some(index) => {
                    return Err(modes.node.items()[index].problem("this mode is listed twice"));
                }
                None if modes.is_empty() => {
                    return Err(modes.node.problem("with no mode, the scenario would never run"));
                }
                None => {}
            }
        }
        for (name, value) in keys.env.iter().flat_map(|env| env.node.fields()) {
            let text = self.variables.text(name)?;
            if text.is_empty()
                || text.contains(['=', '\0'])
                || self.variables.text(value)?.contains('\0')
            {
                return Err(name.problem("this cannot be an environment variable"));
            }
        }
        if let Some(Text(fixture)) =
            keys.fixture.as_ref().filter(|fixture| !fixture.0.contains("{{pi}}"))
        {
            let path = folder.join(self.variables.text(&fixture.node)?);
            if !path.is_dir() {
                return Err(fixture.node.problem(format!("there is no folder {}", path.display())));
            }
        }
        self.written_files(keys.files.as_ref())
    }

    fn mocks(&mut self, keys: &ScenarioKeys) -> Result<(), Problem> {
        for (_, results) in keys.mock_tools.iter().flat_map(|tools| tools.node.fields()) {
            self.names.check_late(results)?;
            for result in mocks::at_least_one(results)? {
                drop(mocks::tool_result(result, &self.variables)?);
            }
        }
        if let Some(ui) = &keys.mock_ui {
            self.names.check_late(ui)?;
            match ui.kind() {
                Kind::Bool(false, _) => {
                    self.need(ui, "screen to leave dialogs on", |mode| mode == Mode::Tui)
                }
                _ => drop(mocks::ui(ui, &self.variables)?),
            }
        }
        for reply in keys.mock_pi.iter().flat_map(Node::items) {
            let reply: PiReplyKeys = reply.read()?;
            drop(mocks::pi_reply(&reply, &self.variables)?);
            self.written_files(reply.write_files.as_ref())?;
        }
        for (name, replies) in keys.mock_commands.iter().flat_map(|commands| commands.node.fields())
        {
            match name.as_text().unwrap_or_default() {
                "pi" => return Err(name.problem("mock `pi` with `mockPi`")),
                text if text.contains(['/', '\0']) || text.trim_matches('.').is_empty() => {
                    return Err(name.problem(
                        "a stand-in is found on PATH, so this must be a bare command name",
                    ));
                }
                _ => {}
            }
            for reply in replies.items() {
                drop(mocks::command_reply(&reply.read::<CommandReplyKeys>()?, &self.variables)?);
            }
        }
        Ok(())
    }

    fn written_files(&self, files: Option<&At<Map<Text>>>) -> Result<(), Problem> {
        let paths = files.iter().flat_map(|files| files.node.fields());
        paths
            .into_iter()
            .try_for_each(|(path, _)| inside_folders(&self.variables.text(path)?, path))
    }

    fn pattern(&self, node: &Node, shape: &Shape) -> Result<Placed, Problem> {
        if !matches!(node.kind(), Kind::Object(_)) {
            let fields: Vec<_> = shape.keys().take(3).collect();
            return Err(node.problem(format!(
                "expected a pattern with keys such as `{}`",
                fields.join("`, `")
            )));
        }
        self.names.check(node)?;
        Ok(self.variables.pattern(node, shape)?)
    }

    fn record_pattern(&mut self, node: &Node) -> Result<(), Problem> {
        let placed = self.pattern(node, &Shape::RECORD)?;
        for field in ["files", "json"] {
            let place = node.field(field).map_or(node, |(_, paths)| paths);
            for path in
                observed_paths(&placed.source, field).map_err(|message| place.problem(message))?
            {
                inside_folders(path, place.field(path).map_or(place, |(key, _)| key))?;
            }
        }
        for field in Shape::RECORD.keys().filter(|field| placed.pattern.names(field)) {
            let place = node.field(field).map_or(node, |(key, _)| key);
            self.need(place, format!("`{field}`"), |mode| mode.has_field(field));
        }
        Ok(())
    }
}

fn inside_folders(path: &str, node: &Node) -> Result<(), Problem> {
    let path = Path::new(path);
    let rest =
        [CWD, HOME, "~"].iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
    let depth = rest.components().try_fold(0_usize, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    match depth {
        Some(1..) => Ok(()),
        Some(0) => Err(node.problem("this path names no file")),
        None => {
            Err(node
                .problem("this path is outside the working directory and the isolated home (`~/`)"))
        }
    }
}
