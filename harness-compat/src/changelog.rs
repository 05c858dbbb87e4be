//! Finds the entries of Pi's changelog that say what became of a name.

use harness_core::internal::head;

use crate::versions::order;

const MOST_ENTRIES: usize = 3;
const LONGEST_ENTRY: usize = 300;
const WORDS_OF_A_CHANGE: [&str; 5] = ["removed", "replaced", "renamed", "no longer", "read-only"];

/// The newest entry that has `name` as code and tells of a change, with its version.
///
/// Many things have a name such as `text`, so an entry that also names `owner` comes first.
pub(crate) fn entry_about(changelog: &str, name: &str, owner: &str) -> Option<String> {
    let found = entries(changelog).filter(|(_, entry)| {
        let tells_of_a_change =
            WORDS_OF_A_CHANGE.iter().any(|word| entry.to_lowercase().contains(word));
        tells_of_a_change && !entry.starts_with("Fixed") && has_as_code(entry, name)
    });
    let found: Vec<_> = found.collect();
    let is_distinctive = name.contains(|c: char| c.is_uppercase() || c == '_');
    let with_owner = found.iter().find(|(_, entry)| has_as_code(entry, owner));
    with_owner.or(found.first().filter(|_| is_distinctive)).copied().map(quoted)
}

/// The entries after the version `older`, up to `newer`, that have a name which `message` quotes. Those with more come first.
pub fn entries_between(changelog: &str, older: &str, newer: &str, message: &str) -> Vec<String> {
    let quotes = message.replace("Pi's", "").replace(['\'', '"'], "`");
    let (paths, names): (Vec<_>, Vec<_>) =
        quotes.split('`').skip(1).step_by(2).partition(|name| name.contains('/'));
    let mut names: Vec<_> = names.into_iter().filter_map(|name| name.rsplit('.').next()).collect();
    names.extend(
        message
            .strip_suffix(" is not a function")
            .and_then(|call| call.rsplit([' ', '.']).next())
            .map(|name| name.trim_end_matches(')')),
    );
    let named = |entry: &str| {
        names.iter().filter(|name| has_as_code(entry, name)).count()
            + paths.iter().filter(|path| entry.contains(*path)).count()
    };
    let is_between =
        |version: &str| order(older) < order(version) && order(version) <= order(newer);
    let mut found: Vec<_> = entries(changelog)
        .filter(|(version, entry)| is_between(version) && named(entry) > 0)
        .collect();
    found.sort_by_key(|(_, entry)| std::cmp::Reverse(named(entry)));
    found.into_iter().take(MOST_ENTRIES).map(quoted).collect()
}

/// Each entry with its version, newest first.
fn entries(changelog: &str) -> impl Iterator<Item = (&str, &str)> {
    changelog.split("## [").filter_map(|section| section.split_once(']')).flat_map(
        |(version, text)| {
            text.lines()
                .filter_map(move |line| Some((version, line.trim_start().strip_prefix("- ")?)))
        },
    )
}

fn quoted((version, entry): (&str, &str)) -> String {
    format!("Pi {version}: {}", head(entry, LONGEST_ENTRY))
}

fn has_as_code(entry: &str, name: &str) -> bool {
    let mut code = entry.split('`').skip(1).step_by(2);
    let is_between_names = |c: char| !c.is_alphanumeric() && c != '_';
    !name.is_empty() && code.any(|code| code.split(is_between_names).any(|word| word == name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "## [2.0.0] - 2030-01-01
- Fixed `getKey`, which no longer races
- Added `@pi/ai/text`
- Removed `Other.getKey` and `Other.text`
## [1.0.0] - 2029-01-01
- `Registry.getKey(model)` is replaced by `getKeyAndHeaders`";

    #[test]
    fn between_two_versions_each_entry_that_names_the_symbol_counts() {
        let between = |older, newer, message| entries_between(LOG, older, newer, message);
        assert_eq!(
            between("1.0.0", "2.0.0", "Pi's `Other` has no `getKey`")[0],
            "Pi 2.0.0: Removed `Other.getKey` and `Other.text`"
        );
        assert_eq!(between("0.9.0", "1.0.0", "ctx.registry.getKey is not a function").len(), 1);
        assert_eq!(between("0.9.0", "2.0.0", "Cannot find module '@pi/ai/text'").len(), 1);
        assert_eq!(between("2.0.0", "3.0.0", "`getKey`"), [""; 0]);
    }

    #[test]
    fn the_entry_is_one_of_a_change_to_that_very_name() {
        let about = |name, owner| entry_about(LOG, name, owner).unwrap_or_default();
        assert!(about("getKey", "Registry").starts_with("Pi 1.0.0: `Registry.getKey(model)`"));
        assert!(about("getKey", "").starts_with("Pi 2.0.0: Removed"));
        assert_eq!([about("getKeyAnd", ""), about("text", "Registry")], ["", ""]);
    }
}
