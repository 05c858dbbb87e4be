//! How long Pi gets.

use std::time::Duration;

const DEFAULT: Duration = Duration::from_secs(30);
/// Longer than any test, and short enough to add to a clock.
const LONGEST_MS: u64 = 365 * 24 * 60 * 60 * 1000;

/// `PI_HARNESS_TIMEOUT_MS` if that is a positive integer, and otherwise 30 seconds.
pub fn default_timeout() -> Duration {
    parse(std::env::var("PI_HARNESS_TIMEOUT_MS").ok().as_deref())
}

fn parse(setting: Option<&str>) -> Duration {
    let millis = setting.and_then(|text| text.trim().parse::<u64>().ok()).filter(|&ms| ms > 0);
    millis.map_or(DEFAULT, |ms| Duration::from_millis(ms.min(LONGEST_MS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_positive_integer_changes_the_timeout() {
        assert_eq!(parse(Some("1500")), Duration::from_millis(1500));
        for setting in [None, Some(""), Some("0"), Some("-5"), Some("1.5"), Some("soon")] {
            assert_eq!(parse(setting), DEFAULT, "{setting:?}");
        }
    }
}
