//! The package's own words: what its source compares things with, and the examples in its documents.

mod documents;
mod samples;
mod tokens;

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

pub(crate) use self::documents::Documents;
use self::tokens::Token;

/// How many tokens of a constant's value count as its words.
const LONGEST_CONSTANT: usize = 200;
/// A minified file has everything on one line.
const MOST_TOKENS_NEARBY: usize = 400;
const LONGEST_WORD: usize = 60;

const SEARCHES: [&str; 9] = [
    "includes",
    "startsWith",
    "endsWith",
    "has",
    "indexOf",
    "matchesKey",
    "matches",
    "split",
    "get",
];
const OF_LISTS: [&str; 12] = [
    "map", "filter", "forEach", "find", "some", "every", "join", "flatMap", "reduce", "length",
    "sort", "push",
];
const OF_TEXTS: [&str; 10] = [
    "trim",
    "toLowerCase",
    "toUpperCase",
    "split",
    "replace",
    "startsWith",
    "endsWith",
    "slice",
    "includes",
    "match",
];

/// What stands in and around a condition.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    /// Strings that something is compared with or searched for, and samples of regular expressions.
    pub(crate) words: Vec<String>,
    /// Variables and properties.
    pub(crate) names: Vec<String>,
    /// The properties alone, without methods.
    pub(crate) properties: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Vocabulary {
    pub(crate) documents: Documents,
    /// By the number that the exploration gives each file.
    files: BTreeMap<usize, Vec<(usize, Token)>>,
    /// The literals in the value of each constant.
    constants: HashMap<String, Vec<Token>>,
    /// For each property, values of the kinds that the code takes it for.
    uses: HashMap<String, Vec<Value>>,
    /// The same for each variable, which may have been taken out of an object under its own name.
    uses_of_variables: HashMap<String, Vec<Value>>,
}

impl Vocabulary {
    pub(crate) fn new(documents: Documents) -> Self {
        Self { documents, ..Self::default() }
    }

    pub(crate) fn add_file(&mut self, number: usize, path: &Path) {
        self.add_source(number, &std::fs::read_to_string(path).unwrap_or_default());
    }

    fn add_source(&mut self, number: usize, source: &str) {
        let found = tokens::tokens(source);
        let list: Vec<_> = found.iter().map(|(_, token)| token).collect();
        for (at, token) in list.iter().enumerate() {
            match (token, at.checked_sub(1).map(|before| list[before])) {
                (Token::Name(name), Some(before)) if before.is_name(&["const"]) => {
                    self.add_constant(name, &list[at + 1..])
                }
                (Token::Name(name), Some(before)) => {
                    let uses = if *before == Token::Mark('.') {
                        &mut self.uses
                    } else {
                        &mut self.uses_of_variables
                    };
                    if let Some(value) =
                        taken_for(&list[at.saturating_sub(10)..at], &list[at + 1..])
                    {
                        uses.entry(name.clone()).or_default().push(value);
                    }
                }
                (Token::Text(text), _) if text.contains('/') => {
                    let lines = text.lines().filter_map(|line| {
                        line.split_once("sage: ").map(|(_, rest)| rest).or(Some(line))
                    });
                    self.documents.add_command_lines(lines);
                }
                _ => {}
            }
        }
        self.files.insert(number, found);
    }

    /// Takes `NAME = value;`, where the value is a literal, or a list or a table of them.
    fn add_constant(&mut self, name: &str, rest: &[&Token]) {
        let statement = rest.iter().take(LONGEST_CONSTANT).take_while(|token| {
            ***token != Token::Mark(';') && !token.is_name(&["const", "function"])
        });
        let mut value =
            statement.skip_while(|token| ***token != Token::Mark('=')).skip(1).peekable();
        if value.peek().is_some_and(|first| !matches!(first, Token::Name(name) if name != "new")) {
            let literals =
                value.filter(|token| matches!(token, Token::Text(_) | Token::Pattern(_)));
            self.constants
                .entry(name.to_owned())
                .or_default()
                .extend(literals.map(|token| (*token).clone()));
        }
    }

    /// The hints on these lines, with the words of the constants that they name.
    pub(crate) fn hints(
        &self,
        file: usize,
        lines: RangeInclusive<usize>,
        random: &mut Rng,
    ) -> Hints {
        let all = self.files.get(&file).map(Vec::as_slice).unwrap_or_default();
        let (start, end) = (
            all.partition_point(|(line, _)| line < lines.start()),
            all.partition_point(|(line, _)| line <= lines.end()),
        );
        let start = start + random.usize(..=(end - start).saturating_sub(MOST_TOKENS_NEARBY));
        let mut hints = Hints::default();
        for at in start..end.min(start + MOST_TOKENS_NEARBY) {
            let literals = match &all[at].1 {
                // That is a key of Pi's terminal library.
                Token::Name(name) if at > 1 && all[at - 2].1.is_name(&["Key"]) => {
                    hints.words.push(name.clone());
                    continue;
                }
                Token::Name(name) => {
                    hints.names.push(name.clone());
                    let is_property = at > 0
                        && all[at - 1].1 == Token::Mark('.')
                        && all.get(at + 1).is_some_and(|(_, next)| *next != Token::Mark('('));
                    hints.properties.extend(is_property.then(|| name.clone()));
                    self.constants.get(name).map(Vec::as_slice).unwrap_or_default()
                }
                Token::Text(_) if !is_compared(all, at) => &[],
                literal => std::slice::from_ref(literal),
            };
            hints.words.extend(literals.iter().filter_map(|literal| match literal {
                Token::Text(text) => {
                    Some(text.clone()).filter(|text| (1..LONGEST_WORD).contains(&text.len()))
                }
                Token::Pattern(pattern) => samples::sample(pattern, random),
                _ => None,
            }));
        }
        hints
    }

    /// A value of a kind that the code takes this property for.
    pub(crate) fn value_of(&self, property: &str, random: &mut Rng) -> Option<Value> {
        random.choice(self.uses.get(property).or(self.uses_of_variables.get(property))?).cloned()
    }
}

fn is_compared(all: &[(usize, Token)], at: usize) -> bool {
    let before = |back: usize| at.checked_sub(back).map(|at| &all[at].1);
    let is_equality = |one: Option<&Token>, other: Option<&Token>| {
        one == Some(&Token::Mark('=')) && matches!(other, Some(Token::Mark('=' | '!')))
    };
    let is_a_type = (2..10)
        .filter_map(before)
        .take_while(|token| !matches!(token, Token::Mark('&' | '|' | '(')))
        .any(|token| token.is_name(&["typeof"]));
    is_equality(before(1), before(2)) && !is_a_type
        || matches!(before(1), Some(Token::Mark('[' | ',')))
            && matches!(all.get(at + 1), Some((_, Token::Mark(']' | ','))))
        || before(1).is_some_and(|token| token.is_name(&["case"]))
        || [2, 4].into_iter().filter_map(before).any(|token| token.is_name(&SEARCHES))
}

/// What the tokens around a property say that it holds.
fn taken_for(before: &[&Token], after: &[&Token]) -> Option<Value> {
    use Token::{Mark, Name, Number, Text};
    let is_path = |token: &&&Token| {
        matches!(token, Mark('.' | '?'))
            || matches!(token, Name(_)) && !token.is_name(&["typeof", "of"])
    };
    let opener: Vec<_> = before.iter().rev().skip_while(is_path).take(2).copied().collect();
    let after: Vec<_> =
        after.iter().take(6).copied().skip_while(|token| **token == Mark('?')).collect();
    Some(match (opener.as_slice(), after.as_slice()) {
        (_, [Mark('('), ..]) => return None,
        (_, [Mark('.'), next, ..]) if next.is_name(&OF_LISTS) => json!([{}]),
        (_, [Mark('.'), next, ..]) if next.is_name(&OF_TEXTS) => json!(""),
        (_, [Mark('.'), next, ..]) if next.is_name(&["toFixed"]) => json!(1),
        (_, [Mark('.'), ..]) => json!({}),
        ([first, ..], [Mark('=' | '!'), Mark('='), Mark('='), Text(kind), ..])
            if first.is_name(&["typeof"]) =>
        {
            match kind.as_str() {
                "number" => json!(1),
                "boolean" => json!(true),
                "object" => json!({}),
                _ => json!(""),
            }
        }
        (_, [Mark('=' | '!'), Mark('='), Mark('='), Text(text), ..]) => json!(text),
        (_, [Mark('=' | '!'), Mark('='), Mark('='), flag, ..])
            if flag.is_name(&["true", "false"]) =>
        {
            json!(flag.is_name(&["true"]))
        }
        ([first, ..], _) if first.is_name(&["of"]) => json!([{}]),
        ([Mark('('), call], _) if call.is_name(&["isArray"]) => json!([{}]),
        ([Mark('('), call], _) if call.is_name(&["entries", "keys", "values"]) => {
            json!({ "alpha": {} })
        }
        (_, [Mark('['), ..]) => json!([{}]),
        (_, [Mark('<' | '>' | '*') | Number(_), ..]) => json!(1),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vocabulary(source: &str) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        vocabulary.add_source(0, source);
        vocabulary
    }

    #[test]
    fn the_hints_are_what_a_condition_compares_with_also_through_a_constant() {
        let source = r#"const RISKY: RegExp[] = [/^sudo$/];
            if (verb === "export" && rest.includes("--csv") && typeof a.b === "string") say("Exported");
            if (RISKY.some(test) || matchesKey(data, Key.down)) switch (x) { case "list": }"#;
        let words = |line| vocabulary(source).hints(0, line..=line, &mut Rng::with_seed(1)).words;
        assert_eq!(words(2), ["export", "--csv"]);
        assert_eq!(words(3), ["sudo", "down", "list"]);
    }

    #[test]
    fn a_property_gets_the_kind_of_value_that_the_code_takes_it_for() {
        let known = vocabulary(
            r#"Array.isArray(body?.data?.issues); x?.state === "open"; typeof x.size !== "number"; x.run()"#,
        );
        let values = ["data", "issues", "state", "size", "run"]
            .map(|name| known.value_of(name, &mut Rng::with_seed(1)));
        assert_eq!(json!(values), json!([{}, [{}], "open", 1, null]));
    }
}
