//! Small helpers for text, most of them for messages that people read.

use std::borrow::Cow;

/// The candidate that `given` is most likely a misspelling of.
pub fn closest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let given = fold(given);
    let tolerance = (given.chars().count() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&given, &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A hint for an unknown name: the closest candidate, or else all of them.
pub fn suggest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<_> = candidates.into_iter().collect();
    match closest(given, candidates.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if candidates.is_empty() => "there is none to choose from".to_owned(),
        None => format!("expected one of `{}`", candidates.join("`, `")),
    }
}

/// The start of `text`, with a note of what was left out if it has more than `limit` characters.
pub fn head(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}… ({} more bytes)", &text[..end], text.len() - end),
        None => text.to_owned(),
    }
}

/// The last `limit` characters of `text`.
pub fn tail(text: &str, limit: usize) -> String {
    match text.char_indices().nth_back(limit) {
        Some((start, first)) => format!("…{}", &text[start + first.len_utf8()..]),
        None => text.to_owned(),
    }
}

/// Whether a character reorders the text around it, or is one that XML forbids.
pub fn is_deceptive(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with its control characters, line feeds and tabs aside, written as escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A terminal's text in a frame of at least `width` columns.
pub fn framed(screen: &str, width: usize) -> String {
    let rule = "─".repeat(screen.lines().map(|row| row.chars().count()).fold(width, usize::max));
    let rows: String = screen.lines().map(|row| format!("│{row}\n")).collect();
    format!("┌{rule}\n{rows}└{rule}")
}

/// A count with its noun: `1 reply`, `2 replies`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// `json` with each escape of a lone surrogate replaced by that of U+FFFD.
///
/// JavaScript writes such escapes for a string that was cut inside a character; Rust refuses them.
pub fn repair_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut repaired = Cow::Borrowed(json);
    let mut from = 0;
    while let Some(at) = json.get(from..).and_then(|rest| rest.find('\\')).map(|at| from + at) {
        from = at
            + match unit(at) {
                Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
                Some(0xD800..=0xDFFF) => {
                    repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
                    6
                }
                // Stepping over the escaped character keeps `\\ud800` as it is.
                _ => 2,
            };
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_name_is_suggested_and_a_far_one_lists_the_choices() {
        assert_eq!(suggest("bsah", ["read", "bash"]), "did you mean `bash`?");
        assert_eq!(suggest("mock_tools", ["mockTools"]), "did you mean `mockTools`?");
        assert_eq!(suggest("zebra", ["read", "bash"]), "expected one of `read`, `bash`");
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(head("日本語", 2), "日本… (3 more bytes)");
        assert_eq!(tail("日本語", 2), "…本語");
        assert_eq!(tail("日本", 2), "日本");
    }

    #[test]
    fn lone_surrogates_are_repaired_and_nothing_else_is_touched() {
        assert_eq!(repair_surrogates(r#""\ud83d é \uDE00""#), r#""\ufffd é \ufffd""#);
        assert_eq!(repair_surrogates(r#""\ud83d\ud83d\ude00""#), r#""\ufffd\ud83d\ude00""#);
        for sound in [r#""\ud83d\ude00""#, r#""\\ud83d""#, r#""\u00e9\n""#, r"\ud8", r"\é", r"\"] {
            assert!(matches!(repair_surrogates(sound), Cow::Borrowed(_)), "{sound}");
        }
    }
}
