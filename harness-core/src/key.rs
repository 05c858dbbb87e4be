//! Named keys and chords, as an xterm sends them.

use std::str::FromStr;

use crate::text::suggest;

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CTRL: u8 = 4;

#[derive(Clone, Copy)]
enum Code {
    Character(char),
    Cursor(char),
    Function(char),
    Tilde(u8),
}

const NAMED: &[(&str, Code)] = &[
    ("Enter", Code::Character('\r')),
    ("Return", Code::Character('\r')),
    ("Escape", Code::Character('\x1b')),
    ("Esc", Code::Character('\x1b')),
    ("Tab", Code::Character('\t')),
    ("Space", Code::Character(' ')),
    ("Backspace", Code::Character('\x7f')),
    ("Up", Code::Cursor('A')),
    ("Down", Code::Cursor('B')),
    ("Right", Code::Cursor('C')),
    ("Left", Code::Cursor('D')),
    ("Home", Code::Cursor('H')),
    ("End", Code::Cursor('F')),
    ("Insert", Code::Tilde(2)),
    ("Delete", Code::Tilde(3)),
    ("PageUp", Code::Tilde(5)),
    ("PageDown", Code::Tilde(6)),
    ("F1", Code::Function('P')),
    ("F2", Code::Function('Q')),
    ("F3", Code::Function('R')),
    ("F4", Code::Function('S')),
    ("F5", Code::Tilde(15)),
    ("F6", Code::Tilde(17)),
    ("F7", Code::Tilde(18)),
    ("F8", Code::Tilde(19)),
    ("F9", Code::Tilde(20)),
    ("F10", Code::Tilde(21)),
    ("F11", Code::Tilde(23)),
    ("F12", Code::Tilde(24)),
];

/// A key or a chord, parsed from a name such as `Enter`, `Down`, `q` or `Ctrl+Alt+P`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    name: String,
    sequence: String,
}

impl Key {
    /// The name as it was written.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a terminal sends for the key.
    pub fn sequence(&self) -> &str {
        &self.sequence
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (mut modifiers, mut rest) = (0, name);
        while let Some((modifier, key)) = rest.split_once('+').filter(|(_, key)| !key.is_empty()) {
            modifiers |= match modifier.to_lowercase().as_str() {
                "shift" => SHIFT,
                "alt" | "option" => ALT,
                "ctrl" | "control" => CTRL,
                _ => {
                    let hint = suggest(modifier, ["Ctrl", "Alt", "Shift"]);
                    return Err(format!("unknown modifier `{modifier}`: {hint}"));
                }
            };
            rest = key;
        }
        Ok(Self { name: name.to_owned(), sequence: encode(code_of(rest)?, modifiers) })
    }
}

fn code_of(name: &str) -> Result<Code, String> {
    if let Ok(character) = name.parse() {
        return Ok(Code::Character(character));
    }
    let bare = name.strip_prefix("Arrow").unwrap_or(name);
    let named = NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(bare));
    named.map(|(_, code)| *code).ok_or_else(|| {
        format!("unknown key `{name}`: {}", suggest(name, NAMED.iter().map(|(known, _)| *known)))
    })
}

fn encode(code: Code, modifiers: u8) -> String {
    let parameter = modifiers + 1;
    match (code, modifiers) {
        (Code::Cursor(letter), 0) => format!("\x1b[{letter}"),
        (Code::Function(letter), 0) => format!("\x1bO{letter}"),
        (Code::Cursor(letter) | Code::Function(letter), _) => format!("\x1b[1;{parameter}{letter}"),
        (Code::Tilde(number), 0) => format!("\x1b[{number}~"),
        (Code::Tilde(number), _) => format!("\x1b[{number};{parameter}~"),
        (Code::Character(character), 0) => character.to_string(),
        (Code::Character('\t'), SHIFT) => "\x1b[Z".to_owned(),
        (Code::Character(letter), SHIFT) if letter.is_alphabetic() => {
            letter.to_uppercase().collect()
        }
        (Code::Character(letter), CTRL) if letter.is_ascii_alphabetic() => {
            char::from(letter as u8 & 0x1f).to_string()
        }
        // Other chords have no single byte, so they take the `CSI u` form.
        (Code::Character(character), _) => {
            format!("\x1b[{};{parameter}u", u32::from(character.to_ascii_lowercase()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_chords_are_encoded_as_a_terminal_sends_them() {
        for (name, sequence) in [
            ("enter", "\r"),
            ("ArrowDown", "\x1b[B"),
            ("Ctrl+C", "\x03"),
            ("Shift+Tab", "\x1b[Z"),
            ("Ctrl+Left", "\x1b[1;5D"),
            ("Ctrl+Alt+P", "\x1b[112;7u"),
            ("+", "+"),
            ("Alt++", "\x1b[43;3u"),
        ] {
            assert_eq!(name.parse::<Key>().unwrap().sequence(), sequence, "{name}");
        }
    }

    #[test]
    fn an_unknown_name_gets_a_suggestion() {
        let error = |name: &str| name.parse::<Key>().unwrap_err();
        assert_eq!(error("Entr"), "unknown key `Entr`: did you mean `Enter`?");
        assert_eq!(error("Crtl+c"), "unknown modifier `Crtl`: did you mean `Ctrl`?");
    }
}
