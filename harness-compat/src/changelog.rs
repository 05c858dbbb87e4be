//! Finds the entry of Pi's changelog that says what became of a name.

use harness_core::internal::head;

const LONGEST_ENTRY: usize = 300;
const WORDS_OF_A_CHANGE: [&str; 5] = ["removed", "replaced", "renamed", "no longer", "read-only"];

/// The newest entry that has `name` as code and tells of a change, with its version.
///
/// Many things have a name such as `text`, so an entry that also names `owner` comes first.
pub(crate) fn entry_about(changelog: &str, name: &str, owner: &str) -> Option<String> {
    let (mut version, mut found) = ("", Vec::new());
    for line in changelog.lines() {
        if let Some((number, _)) = line.strip_prefix("## [").and_then(|rest| rest.split_once(']')) {
            version = number;
        }
        let Some(entry) = line.trim_start().strip_prefix("- ") else { continue };
        let tells_of_a_change =
            WORDS_OF_A_CHANGE.iter().any(|word| entry.to_lowercase().contains(word));
        if tells_of_a_change && !entry.starts_with("Fixed") && has_as_code(entry, name) {
            found.push((version, entry));
        }
    }
    let is_distinctive = name.contains(|c: char| c.is_uppercase() || c == '_');
    let with_owner = found.iter().find(|(_, entry)| has_as_code(entry, owner));
    let (version, entry) = with_owner.or(found.first().filter(|_| is_distinctive))?;
    Some(format!("Pi {version}: {}", head(entry, LONGEST_ENTRY)))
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
- Removed `Other.getKey` and `Other.text`
## [1.0.0] - 2029-01-01
- `Registry.getKey(model)` is replaced by `getKeyAndHeaders`";

    #[test]
    fn the_entry_is_one_of_a_change_to_that_very_name() {
        let about = |name, owner| entry_about(LOG, name, owner).unwrap_or_default();
        assert!(about("getKey", "Registry").starts_with("Pi 1.0.0: `Registry.getKey(model)`"));
        assert!(about("getKey", "").starts_with("Pi 2.0.0: Removed"));
        assert_eq!([about("getKeyAnd", ""), about("text", "Registry")], ["", ""]);
    }
}
