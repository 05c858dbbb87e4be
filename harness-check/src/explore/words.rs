//! Draws the words of an input from the hints around a branch.

use fastrand::Rng;
use harness_core::Key;

use super::frontier::Target;
use crate::arguments::{ORDINARY_FILE, WORDS};
use crate::trial::recalled;
use crate::vocabulary::{Hints, Vocabulary};

const PLAIN: [&str; 8] =
    [WORDS[0], WORDS[0], WORDS[1], "1", "2", ORDINARY_FILE, "https://example.com/page", "#gamma"];
const MOVES: [&str; 10] =
    ["down", "down", "up", "right", "left", "tab", "enter", "space", "a", "backspace"];

#[derive(Default)]
pub(super) struct Words {
    /// Of the branch's condition.
    pub(super) near: Hints,
    /// Of its function.
    pub(super) wide: Hints,
}

impl Words {
    pub(super) fn around(target: &Target, vocabulary: &Vocabulary, random: &mut Rng) -> Self {
        Self {
            near: vocabulary.hints(target.file, target.condition.clone(), random),
            wide: vocabulary.hints(target.file, target.surroundings.clone(), random),
        }
    }

    /// One of the package's own, if there is any.
    pub(super) fn own(&self, random: &mut Rng) -> Option<String> {
        let near = random.choice(&self.near.words).filter(|_| random.u8(..4) > 0);
        near.or_else(|| random.choice(&self.wide.words)).cloned()
    }

    /// One of the package's own, an id from an earlier result, or a plain one.
    pub(super) fn any(&self, random: &mut Rng) -> String {
        match (random.u8(..10), self.own(random)) {
            // It may be a prefix, such as `--limit=`.
            (0..6, Some(word)) if word.ends_with([' ', '=', ':', '/', '@']) => {
                word + &Self::plain(random)
            }
            (0..6, Some(word)) => word,
            (6 | 7, _) => recalled(random.usize(..3)),
            _ => Self::plain(random),
        }
    }

    pub(super) fn plain(random: &mut Rng) -> String {
        PLAIN[random.usize(..PLAIN.len())].to_owned()
    }

    /// One of `options` that the code names, preferably in the condition.
    pub(super) fn named<'a>(&self, options: &[&'a str], random: &mut Rng) -> Option<&'a str> {
        let within = |Hints { words, names, .. }: &Hints| -> Vec<&'a str> {
            options
                .iter()
                .copied()
                .filter(|option| words.iter().chain(names).any(|hint| hint == option))
                .collect()
        };
        let near = random.choice(within(&self.near)).filter(|_| random.u8(..4) > 0);
        near.or_else(|| random.choice(within(&self.wide)))
    }

    /// A few keys, among them those that the code names. Some are repeated, to reach the end of a list.
    pub(super) fn keys(&self, random: &mut Rng) -> Vec<String> {
        let mut keys = Vec::new();
        for _ in 0..random.usize(1..8) {
            // A key binding is named after its usual key, as `tui.select.down` is.
            let own = self.own(random).map(|word| {
                word.rsplit('.').next().unwrap_or_default().replace("confirm", "enter")
            });
            let own = own
                .filter(|key| key.parse::<Key>().is_ok() && key != "escape" && random.u8(..3) > 0);
            let key = own.unwrap_or_else(|| MOVES[random.usize(..MOVES.len())].to_owned());
            keys.extend(std::iter::repeat_n(key, if random.u8(..5) == 0 { 4 } else { 1 }));
        }
        keys
    }
}
