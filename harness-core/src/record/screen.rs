//! What the terminal shows.

/// A terminal colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colour {
    /// The terminal's own.
    #[default]
    Default,
    /// One of the 256 in the palette.
    Indexed(u8),
    /// Red, green and blue.
    Rgb(u8, u8, u8),
}

/// How text is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Style {
    /// The colour of the text.
    pub foreground: Colour,
    /// The colour behind it.
    pub background: Colour,
    /// Bold.
    pub bold: bool,
    /// Dim.
    pub dim: bool,
    /// Italic.
    pub italic: bool,
    /// Underlined.
    pub underline: bool,
    /// With the two colours swapped.
    pub inverse: bool,
}

/// Neighbouring cells of one style.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StyledText {
    /// Their text.
    pub text: String,
    /// Their style.
    pub style: Style,
}

/// Another name for [`StyledText`].
pub use StyledText as Run;

/// The visible part of the terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq, schemars::JsonSchema)]
#[schemars(with = "String", inline)]
#[non_exhaustive]
pub struct Screen {
    /// The rows, from the top.
    pub rows: Vec<Vec<StyledText>>,
    /// The cursor's row and column, from 0.
    pub cursor: (u16, u16),
    /// Whether the terminal draws the cursor.
    pub cursor_visible: bool,
}

impl Screen {
    /// The visible text, without blanks at the end of a row or blank rows at the bottom.
    pub fn text(&self) -> String {
        let rows: Vec<_> =
            self.rows.iter().map(|row| row_text(row).trim_end().to_owned()).collect();
        rows.join("\n").trim_end().to_owned()
    }

    /// The visible text in a frame, as failures show it.
    pub fn framed(&self) -> String {
        crate::text::framed(
            &self.text(),
            self.rows.first().map_or(0, |row| row_text(row).chars().count()),
        )
    }

    /// The style of the first character of `text`, where it first appears within a row.
    pub fn style_of(&self, text: &str) -> Option<Style> {
        self.rows.iter().find_map(|row| {
            let start = row_text(row).find(text)?;
            let mut end = 0;
            let run = row.iter().find(|run| {
                end += run.text.len();
                end > start
            });
            run.map(|run| run.style)
        })
    }
}

/// A record holds the text alone.
impl serde::Serialize for Screen {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

fn row_text(row: &[StyledText]) -> String {
    row.iter().map(|run| run.text.as_str()).collect()
}
