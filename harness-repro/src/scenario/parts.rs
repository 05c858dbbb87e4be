//! A scenario as parts that can be left out.

use std::ops::Range;

use harness_core::Mode;
use harness_document::{Document, Kind, Node, Problem};
use harness_scenario::{Invalid, Scenario};

/// The atoms are the script's entries and then the extensions. The search settles the last atoms
/// first, so extensions go before entries do.
pub(super) struct Parts {
    document: Document,
    scenario: Scenario,
    mode: Mode,
}

impl Parts {
    pub(super) fn new(document: Document, scenario: Scenario, mode: Mode) -> Self {
        Self { document, scenario, mode }
    }

    pub(super) fn count(&self) -> usize {
        self.list("script").len() + self.list("extensions").len()
    }

    pub(super) fn names(&self, atoms: &[usize]) -> Vec<String> {
        let extensions = self.kept("extensions", atoms).filter_map(|(_, path)| path.as_text());
        let entries = self.kept("script", atoms).map(|(index, _)| format!("script[{index}]"));
        extensions.map(str::to_owned).chain(entries).collect()
    }

    /// The scenario with only these atoms. What is left keeps its place in the file.
    pub(super) fn with_only(&self, atoms: &[usize]) -> Result<Scenario, Invalid> {
        let mut document = self.document.clone();
        document.root = self.root(atoms).map_err(|problem| document.invalid(problem))?;
        Ok(Scenario::from_document(&document)?.remove(0))
    }

    fn root(&self, atoms: &[usize]) -> Result<Node, Problem> {
        const NOWHERE: Range<usize> = 0..0;
        let text = |text: &str| Node::new(NOWHERE, Kind::Text(text.to_owned()));
        let modes = Node::new(NOWHERE, Kind::List(vec![text(self.mode.name())?]))?;
        let mut fields =
            vec![(text("name")?, text(self.scenario.name())?), (text("modes")?, modes)];
        for (key, value) in self.scenario.node().fields() {
            let value = match key.as_text().unwrap_or_default() {
                "name" | "modes" | "$schema" => continue,
                list @ ("script" | "extensions") => {
                    let items = self.kept(list, atoms).map(|(_, item)| item.clone());
                    Node::new(value.span(), Kind::List(items.collect()))?
                }
                _ => value.clone(),
            };
            fields.push((key.clone(), value));
        }
        Node::new(self.scenario.node().span(), Kind::Object(fields))
    }

    fn list(&self, key: &str) -> &[Node] {
        self.scenario.node().field(key).map_or(&[], |(_, list)| list.items())
    }

    fn kept(&self, key: &str, atoms: &[usize]) -> impl Iterator<Item = (usize, &Node)> {
        let first = if key == "script" { 0 } else { self.list("script").len() };
        let items = self.list(key).iter().enumerate();
        items.filter(move |(index, _)| atoms.binary_search(&(first + index)).is_ok())
    }
}

/// The place in `copy` that corresponds to `place` in `original`, which has the same shape.
pub(super) fn same_place(
    original: &Node,
    copy: &Node,
    place: &Range<usize>,
) -> Option<Range<usize>> {
    if original.span() == *place {
        return Some(copy.span());
    }
    let mut pairs = children(original).into_iter().zip(children(copy));
    pairs.find_map(|(original, copy)| same_place(original, copy, place))
}

fn children(node: &Node) -> Vec<&Node> {
    match node.kind() {
        Kind::List(items) => items.iter().collect(),
        _ => node.fields().iter().flat_map(|(key, value)| [key, value]).collect(),
    }
}
