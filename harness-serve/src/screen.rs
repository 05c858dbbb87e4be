//! The terminal as the client gets it.

use harness_core::record::{self, Screen};
use schemars::JsonSchema;
use serde::Serialize;

/// What the terminal shows.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ScreenData {
    text: String,
    rows: Vec<Vec<StyledText>>,
    cursor: [u16; 2],
    cursor_visible: bool,
}

/// A stretch of a row with one style.
#[derive(Serialize, JsonSchema)]
struct StyledText {
    text: String,
    style: Style,
}

/// How text is drawn.
#[derive(Serialize, JsonSchema)]
struct Style {
    foreground: Colour,
    background: Colour,
    bold: bool,
    dim: bool,
    italic: bool,
    underline: bool,
    inverse: bool,
}

/// `"default"` for the terminal's own, a number for one of its palette, or `"#rrggbb"`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Colour {
    Named(String),
    Indexed(u8),
}

impl From<record::Colour> for Colour {
    fn from(colour: record::Colour) -> Self {
        match colour {
            record::Colour::Default => Self::Named("default".to_owned()),
            record::Colour::Indexed(index) => Self::Indexed(index),
            record::Colour::Rgb(red, green, blue) => {
                Self::Named(format!("#{red:02x}{green:02x}{blue:02x}"))
            }
        }
    }
}

impl From<&record::StyledText> for StyledText {
    fn from(record::StyledText { text, style, .. }: &record::StyledText) -> Self {
        let record::Style { foreground, background, bold, dim, italic, underline, inverse, .. } =
            *style;
        let (foreground, background) = (foreground.into(), background.into());
        Self {
            text: text.clone(),
            style: Style { foreground, background, bold, dim, italic, underline, inverse },
        }
    }
}

impl From<&Screen> for ScreenData {
    fn from(screen: &Screen) -> Self {
        Self {
            text: screen.text(),
            rows: screen.rows.iter().map(|row| row.iter().map(Into::into).collect()).collect(),
            cursor: screen.cursor.into(),
            cursor_visible: screen.cursor_visible,
        }
    }
}
