//! Durations as the controllers' APIs accept them.

use std::time::Duration;

/// Reads `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    const UNITS: [(&str, f64); 4] = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let (mut rest, mut seconds) = (text, 0.0);
    loop {
        let (number, unit) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        if number.starts_with('.') || number.ends_with('.') {
            return None;
        }
        let (name, length) = UNITS.iter().find(|(name, _)| unit.starts_with(name))?;
        seconds += number.parse::<f64>().ok()? * length;
        rest = &unit[name.len()..];
        if rest.is_empty() {
            return Duration::try_from_secs_f64(seconds).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_api_pattern_is_a_duration() {
        assert_eq!(parse_duration("1h30m0s"), Some(Duration::from_secs(5400)));
        assert_eq!(parse_duration("1.5m500ms"), Some(Duration::from_millis(90_500)));
        for text in ["", "1d", "10", "m", ".5s", "1.s", "1.2.3s", "-1s", "1m ", "1M"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }
}
