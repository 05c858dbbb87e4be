//! A terminal's screen as styled text.

use harness_core::record::{Colour, Screen, Style, StyledText};

use crate::report::explain::visible;

/// The first sixteen colours, which every terminal chooses for itself.
const NAMED: [u32; 16] = [
    0x000000, 0xf14c4c, 0x23d18b, 0xe5e510, 0x3b8eea, 0xd670d6, 0x29b8db, 0xe5e5e5, 0x767676,
    0xff7b72, 0x56d364, 0xf5f543, 0x79c0ff, 0xd2a8ff, 0x56d4dd, 0xffffff,
];

pub(super) struct Span {
    /// Made of numbers and fixed words only.
    pub css: String,
    pub text: String,
}

/// The rows down to the last that shows anything.
pub(super) fn rows(screen: &Screen) -> Vec<Vec<Span>> {
    let is_blank = |run: &StyledText| {
        run.text.trim().is_empty() && run.style.background == Colour::Default && !run.style.inverse
    };
    let used =
        screen.rows.iter().rposition(|row| !row.iter().all(is_blank)).map_or(0, |last| last + 1);
    let span = |run: &StyledText| Span { css: css(run.style), text: visible(&run.text) };
    screen.rows[..used].iter().map(|row| row.iter().map(span).collect()).collect()
}

fn css(style: Style) -> String {
    let (mut ink, mut paper) = (hex(style.foreground), hex(style.background));
    if style.inverse {
        (ink, paper) = (paper.or(Some("var(--paper)".into())), ink.or(Some("var(--ink)".into())));
    }
    let colours =
        [ink.map(|ink| format!("color:{ink};")), paper.map(|paper| format!("background:{paper};"))];
    let switches = [
        (style.bold, "font-weight:bold;"),
        (style.dim, "opacity:.6;"),
        (style.italic, "font-style:italic;"),
        (style.underline, "text-decoration:underline;"),
    ];
    let switches = switches.into_iter().filter(|(on, _)| *on).map(|(_, rule)| rule.to_owned());
    colours.into_iter().flatten().chain(switches).collect()
}

fn hex(colour: Colour) -> Option<String> {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Colour::Default => return None,
        Colour::Indexed(index @ ..16) => {
            return Some(format!("#{:06x}", NAMED[usize::from(index)]));
        }
        Colour::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Colour::Indexed(cube) => [36, 6, 1].map(|place| level((cube - 16) / place % 6)),
        Colour::Rgb(red, green, blue) => [red, green, blue],
    };
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_palette_is_xterms_and_inverse_swaps_the_colours() {
        let colours = [16, 110, 231, 232, 255].map(|index| hex(Colour::Indexed(index)).unwrap());
        assert_eq!(colours, ["#000000", "#87afd7", "#ffffff", "#080808", "#eeeeee"]);
        let mut style = Style::default();
        (style.foreground, style.inverse, style.bold) = (Colour::Rgb(1, 2, 3), true, true);
        assert_eq!(css(style), "color:var(--paper);background:#010203;font-weight:bold;");
    }
}
