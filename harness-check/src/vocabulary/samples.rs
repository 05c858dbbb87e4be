//! Makes text that a regular expression matches.

use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

/// What JavaScript has and Rust has not. Leaving it out mostly gives text that matches all the same.
static LOOKAROUND: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\(\?<?[=!](?:\\.|[^()\\]|\([^()]*\))*\)|\\[1-9]").ok());
/// A class gives the first of these that it has.
const PLAIN: &str = "a1 A-/.";

/// A text that `pattern` matches, unless Rust cannot read it.
pub(super) fn sample(pattern: &str, random: &mut Rng) -> Option<String> {
    let plain = LOOKAROUND.as_ref()?.replace_all(pattern, "").replace("[^]", ".");
    let mut parser = regex_syntax::ParserBuilder::new();
    let tree = parser.unicode(!plain.is_ascii()).utf8(false).build().parse(&plain).ok()?;
    let mut text = String::new();
    write(&tree, random, &mut text);
    Some(text).filter(|text| !text.trim().is_empty())
}

fn write(tree: &Hir, random: &mut Rng, text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(class) => text.extend(member(class)),
        HirKind::Capture(capture) => write(&capture.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, random, text)),
        HirKind::Alternation(parts) => {
            random.choice(parts).into_iter().for_each(|part| write(part, random, text))
        }
        // A gap such as `.*` mostly lies between words.
        HirKind::Repetition(repetition) if repetition.min == 0 && is_anything(&repetition.sub) => {
            *text += if random.bool() { " " } else { " alpha " };
        }
        HirKind::Repetition(repetition) => {
            let count = if repetition.min == 0 { random.u32(..2) } else { repetition.min.min(64) };
            (0..count).for_each(|_| write(&repetition.sub, random, text));
        }
    }
}

fn ranges(class: &Class) -> Vec<(char, char)> {
    match class {
        Class::Unicode(class) => class.iter().map(|range| (range.start(), range.end())).collect(),
        Class::Bytes(class) => {
            class.iter().map(|range| (range.start().into(), range.end().into())).collect()
        }
    }
}

fn has(class: &Class, wanted: char) -> bool {
    ranges(class).iter().any(|(first, last)| (first..=last).contains(&&wanted))
}

fn member(class: &Class) -> Option<char> {
    PLAIN
        .chars()
        .find(|plain| has(class, *plain))
        .or(ranges(class).first().map(|(first, _)| *first))
}

fn is_anything(tree: &Hir) -> bool {
    matches!(tree.kind(), HirKind::Class(class) if has(class, 'a') && has(class, ' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_matches_its_pattern() {
        let mut random = Rng::with_seed(1);
        for pattern in [
            r"\bgit\s+push\b.*--force",
            r"^#(\d{2,4})-[^\s]+$",
            r"\brm\s+(-rf?|--recursive)",
            r"^\/é\w+",
        ] {
            for _ in 0..20 {
                let text = sample(pattern, &mut random).unwrap();
                assert!(Regex::new(pattern).unwrap().is_match(&text), "{pattern} and {text:?}");
            }
        }
        assert_eq!(sample(r"(?<!\w)sudo(?=\s)", &mut random).unwrap(), "sudo");
    }
}
