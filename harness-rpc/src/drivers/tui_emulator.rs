//! Turns what Pi writes to its terminal into [`Screen`]s.

use std::collections::VecDeque;
use std::num::NonZeroU16;

use harness_core::record::{Colour, Screen, Style, StyledText};
use harness_core::{Failure, FailureKind};

/// A stack trace can push its own first line off the screen.
const ROWS_KEPT_ABOVE: usize = 100;
/// More than any display has, and little enough to hold in memory.
const LONGEST_SIDE: u16 = 1000;

/// A size that a terminal can have.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) cols: NonZeroU16,
    pub(super) rows: NonZeroU16,
}

impl Size {
    pub(super) fn new(cols: u16, rows: u16) -> Result<Self, Failure> {
        let side =
            |length| NonZeroU16::new(length).filter(|_| (2..=LONGEST_SIDE).contains(&length));
        side(cols).zip(side(rows)).map(|(cols, rows)| Self { cols, rows }).ok_or_else(|| {
            FailureKind::Invalid.because(format!(
                "a terminal has 2 to {LONGEST_SIDE} columns and rows, not {cols} by {rows}"
            ))
        })
    }
}

#[derive(Default)]
struct Marked {
    /// The screen at the bridge's latest mark, which it writes between frames, and the mark's number.
    frame: Option<(u64, Screen)>,
    /// Kept here, since the alternate screen has no history of its own.
    scrolled_off: VecDeque<String>,
}

impl vt100::Callbacks for Marked {
    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        if let [b"pi-harness", number] = params
            && let Ok(number) = String::from_utf8_lossy(number).parse()
        {
            self.frame = Some((number, copy(screen)));
            self.scrolled_off.clear();
        }
    }

    fn on_scroll(&mut self, row: vt100::capture::RowContents<'_>, _alternate_screen: bool) {
        let mut formatted = String::new();
        let _ = row.write_formatted_basic(&mut formatted, &mut Default::default());
        if self.scrolled_off.len() == ROWS_KEPT_ABOVE {
            self.scrolled_off.pop_front();
        }
        self.scrolled_off.push_back(vt100::capture::basic_formatted_to_plain(&formatted).collect());
    }
}

pub(super) struct Emulator(vt100::Parser<Marked>);

impl Emulator {
    pub(super) fn new(Size { cols, rows }: Size) -> Self {
        Self(vt100::Parser::new_with_callbacks(rows, cols, 0, Marked::default()))
    }

    /// Takes output, and gives the last marked frame in it.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Option<(u64, Screen)> {
        self.0.process(bytes);
        self.0.callbacks_mut().frame.take()
    }

    pub(super) fn resize(&mut self, Size { cols, rows }: Size) {
        self.0.set_size(rows, cols);
    }

    /// The screen as it is, even in the middle of a frame.
    pub(super) fn screen(&self) -> Screen {
        copy(self.0.screen())
    }

    /// The same, below the rows that have scrolled off it since the last mark.
    pub(super) fn screen_with_history(&self) -> Screen {
        let (mut whole, above) = (self.screen(), &self.0.callbacks().scrolled_off);
        whole.rows.splice(..0, above.iter().map(|text| vec![run(text, Style::default())]));
        whole.cursor.0 += above.len() as u16;
        whole
    }
}

fn run(text: &str, style: Style) -> StyledText {
    let mut run = StyledText::default();
    (run.text, run.style) = (text.to_owned(), style);
    run
}

fn copy(from: &vt100::Screen) -> Screen {
    let mut screen = Screen::default();
    screen.rows = (0..from.size().0.get()).map(|row| runs(from, row)).collect();
    screen.cursor = from.cursor_position();
    screen.cursor_visible = !from.hide_cursor();
    screen
}

fn runs(screen: &vt100::Screen, row: u16) -> Vec<StyledText> {
    let mut runs: Vec<StyledText> = Vec::new();
    let cells = (0..screen.size().1.get()).filter_map(|col| screen.cell(row, col));
    for cell in cells.filter(|cell| !cell.is_wide_continuation()) {
        let (text, style) = (if cell.has_contents() { cell.contents() } else { " " }, style(cell));
        match runs.last_mut().filter(|run| run.style == style) {
            Some(run) => run.text.push_str(text),
            None => runs.push(run(text, style)),
        }
    }
    runs
}

fn style(cell: &vt100::Cell) -> Style {
    let mut style = Style::default();
    (style.foreground, style.background) = (colour(cell.fgcolor()), colour(cell.bgcolor()));
    (style.bold, style.dim, style.italic) = (cell.bold(), cell.dim(), cell.italic());
    (style.underline, style.inverse) = (cell.underline(), cell.inverse());
    style
}

fn colour(colour: vt100::Color) -> Colour {
    match colour {
        vt100::Color::Default => Colour::Default,
        vt100::Color::Idx(index) => Colour::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => Colour::Rgb(red, green, blue),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn emulator(cols: u16, rows: u16) -> Emulator {
        Emulator::new(Size::new(cols, rows).unwrap())
    }

    #[test]
    fn a_frame_is_the_screen_at_its_mark_however_the_bytes_are_split() {
        let output = "漢 whole\x1b]pi-harness;7\x07\r\x1b[2Khal".as_bytes();
        for split in 0..output.len() {
            let mut emulator = emulator(20, 2);
            let (first, second) =
                (emulator.push(&output[..split]), emulator.push(&output[split..]));
            let (number, screen) = first.xor(second).unwrap();
            assert_eq!((number, screen.text().as_str()), (7, "漢 whole"), "split at {split}");
        }
    }

    #[test]
    fn the_history_holds_what_scrolled_away() {
        let mut emulator = emulator(10, 2);
        emulator.push(b"\x1b[?1049h1\r\n2\r\n3\r\n4\r\n5");
        assert_eq!(emulator.screen_with_history().text(), "1\n2\n3\n4\n5");
        assert_eq!(emulator.screen().text(), "4\n5");
    }

    #[test]
    fn a_size_that_no_terminal_has_is_refused() {
        let failure = Size::new(0, 24).map(drop).unwrap_err();
        assert_eq!(failure.message, "a terminal has 2 to 1000 columns and rows, not 0 by 24");
    }
}
