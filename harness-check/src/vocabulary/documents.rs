//! The examples in a package's Markdown files.

use std::path::Path;

use harness_document::Document;
use serde_json::Value;

const MOST_FILES: usize = 60;
const LARGEST_EXAMPLE: usize = 4000;

#[derive(Default)]
pub(crate) struct Documents {
    /// The objects in code blocks: settings, and arguments of tools.
    pub(crate) objects: Vec<Value>,
    /// The texts with front matter, such as the definition of an agent or a prompt.
    pub(crate) pages: Vec<String>,
    /// The lines and the code spans that begin with a slash.
    pub(crate) command_lines: Vec<String>,
}

impl Documents {
    pub(crate) fn read(files: impl Iterator<Item = impl AsRef<Path>>) -> Self {
        let mut documents = Self::default();
        for text in files.filter_map(|file| std::fs::read_to_string(file).ok()).take(MOST_FILES) {
            documents.add_block(&text);
            for (index, part) in text.split("```").enumerate() {
                match part.split_once('\n') {
                    Some((_language, block)) if index % 2 == 1 => documents.add_block(block),
                    _ => documents.add_command_lines(part.split('`').skip(1).step_by(2)),
                }
            }
        }
        documents
    }

    fn add_block(&mut self, block: &str) {
        self.add_command_lines(
            block.lines().map(|line| line.split("  ").next().unwrap_or_default()),
        );
        if block.len() > LARGEST_EXAMPLE {
            return;
        } else if block.starts_with("---\n") {
            return self.pages.push(block.to_owned());
        }
        // An example may be a call, or one of several, and YAML reads JavaScript's objects too.
        for example in block.split("\n\n") {
            let Some((start, end)) =
                example.find('{').zip(example.rfind('}')).filter(|(start, end)| start < end)
            else {
                continue;
            };
            let lines =
                example[start..=end].lines().filter(|line| !line.trim_start().starts_with("//"));
            self.objects.extend(object(&lines.collect::<Vec<_>>().join(" ")));
        }
    }

    pub(super) fn add_command_lines<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        for line in lines
            .map(str::trim)
            .filter(|line| line.starts_with('/') && line.contains(' ') && line.len() < 200)
        {
            if self.command_lines.iter().all(|known| known != line) {
                self.command_lines.push(line.to_owned());
            }
        }
    }
}

fn object(text: &str) -> Option<Value> {
    let value = Document::parse(Path::new("example.yaml"), text.as_bytes()).ok()?.root.to_value();
    value.as_object().is_some_and(|fields| !fields.is_empty()).then_some(value)
}
