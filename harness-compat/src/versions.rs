//! Which versions of Pi are asked about, and which of them have to be tried.

use harness_core::{Failure, FailureKind};
use harness_process::OLDEST_PI;
use nodejs_semver::{Range, Version};

/// Whether an npm range admits a version. Text that is no range admits none.
pub fn admits(range: &str, version: &str) -> bool {
    let (range, version) = (Range::parse(range), Version::parse(version));
    range.ok().zip(version.ok()).is_some_and(|(range, version)| range.satisfies(&version))
}

/// Whether a word that names Pis is a range, and not one version, `latest` or a path.
pub fn is_range(word: &str) -> bool {
    let is_version = Version::parse(word).is_ok() && !word.starts_with('=');
    !is_version && !word.contains('/') && Range::parse(word).is_ok()
}

/// Orders versions, oldest first. Whatever is none comes last.
pub fn order(version: &str) -> impl Ord + use<> {
    let parsed = Version::parse(version).ok();
    (parsed.is_none(), parsed)
}

/// The published versions in `range` that are supported, oldest first.
pub fn supported_in(range: &str, published: &[String]) -> Result<Vec<String>, Failure> {
    let mut supported: Vec<_> =
        published.iter().filter(|version| admits(&format!(">={OLDEST_PI}"), version)).collect();
    supported.sort_by_key(|version| order(version));
    let chosen: Vec<_> =
        supported.iter().filter(|version| admits(range, version)).map(|&one| one.clone()).collect();
    if chosen.is_empty() {
        let newest = supported.last().map_or(OLDEST_PI, |newest| newest);
        return Err(FailureKind::Invalid.because(format!(
            "the range `{range}` matches no Pi that can be tried: those are the published versions from {OLDEST_PI} to {newest}"
        )));
    }
    Ok(chosen)
}

/// What is known of one version.
#[derive(Clone, Debug, PartialEq)]
pub enum Knowledge<Faults> {
    /// Nothing yet.
    Open,
    /// It was tried, and has these faults.
    Tried(Faults),
    /// It could not be tried, and says nothing of its neighbours.
    Unavailable,
}

/// The version to try next: an end, or else the middle of a stretch whose ends differ.
pub fn next_to_try<Faults: PartialEq>(known: &[Knowledge<Faults>]) -> Option<usize> {
    let usable: Vec<_> =
        (0..known.len()).filter(|&at| known[at] != Knowledge::Unavailable).collect();
    let is_open = |at: &usize| known[*at] == Knowledge::Open;
    let end = [usable.last(), usable.first()].into_iter().flatten().copied().find(is_open);
    let tried: Vec<_> = (0..usable.len()).filter(|&at| !is_open(&usable[at])).collect();
    let unsettled = tried
        .windows(2)
        .find(|pair| pair[1] - pair[0] > 1 && known[usable[pair[0]]] != known[usable[pair[1]]]);
    end.or(unsettled.map(|pair| usable[(pair[0] + pair[1]) / 2]))
}

/// The faults of a version once there is none left to try: its own, or those of both its tried neighbours.
pub fn faults_at<Faults>(known: &[Knowledge<Faults>], at: usize) -> Option<&Faults> {
    let mut earlier = known[..=at].iter().rev().filter_map(|one| match one {
        Knowledge::Tried(faults) => Some(faults),
        _ => None,
    });
    earlier.next().filter(|_| !matches!(known[at], Knowledge::Unavailable))
}

/// An npm range of the versions that work, from each version and whether it does, oldest first.
pub fn range_of(versions: &[(&str, bool)]) -> Option<String> {
    let stretches = versions.split(|(_, works)| !works).filter_map(|stretch| {
        Some(match (stretch.first()?.0, stretch.last()?.0) {
            (first, last) if first == last => first.to_owned(),
            (first, last) => format!(">={first} <={last}"),
        })
    });
    Some(stretches.collect::<Vec<_>>().join(" || ")).filter(|range| !range.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a version's faults, and a dash is one that does not install. It gives what was tried, and what was concluded.
    fn bisect(truth: &str) -> (Vec<usize>, String) {
        let (truth, mut tried): (Vec<_>, _) = (truth.chars().collect(), Vec::new());
        let mut known = vec![Knowledge::Open; truth.len()];
        while let Some(at) = next_to_try(&known) {
            tried.push(at);
            known[at] =
                if truth[at] == '-' { Knowledge::Unavailable } else { Knowledge::Tried(truth[at]) };
        }
        (tried, (0..known.len()).map(|at| faults_at(&known, at).unwrap_or(&'-')).collect())
    }

    #[test]
    fn like_ends_settle_all_between_and_unlike_ones_are_bisected() {
        assert_eq!(bisect("aaaaaaaa").0, [7, 0]);
        assert_eq!(bisect("aaaaabbb").0, [7, 0, 3, 5, 4]);
        for truth in ["a", "ab", "aabbbcc", "-aa-bb-", "aaa-bbb", "--"] {
            assert_eq!(bisect(truth).1, truth);
        }
    }

    #[test]
    fn ranges_are_npms() {
        let published = ["1.10.0", "0.84.0", "1.9.1", "0.85.1", "2.0.0-rc.1"].map(str::to_owned);
        assert_eq!(supported_in("*", &published).unwrap(), ["0.85.1", "1.9.1", "1.10.0"]);
        assert_eq!(supported_in("<1 || 1.10.x", &published).unwrap(), ["0.85.1", "1.10.0"]);
        let message = supported_in("^0.84", &published).unwrap_err().message;
        assert!(message.ends_with("the published versions from 0.85.1 to 1.10.0"), "{message}");
        let words = [
            "1.2.3",
            "v1.2.3",
            "latest",
            "../pi",
            "standalone:1.2.3",
            "1.x",
            ">=1.2.3",
            "^1.2.3",
            "1.0.0 - 1.2.0",
            "1.2",
        ];
        assert_eq!(
            words.map(is_range),
            [false, false, false, false, false, true, true, true, true, true]
        );
    }

    #[test]
    fn the_range_that_works_leaves_out_each_version_that_does_not() {
        let versions = [("1", true), ("2", false), ("3", true), ("4", true), ("5", false)];
        assert_eq!(range_of(&versions).unwrap(), "1 || >=3 <=4");
        assert_eq!(range_of(&versions[1..2]), None);
    }
}
