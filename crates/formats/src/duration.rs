//! Go's durations, such as `1h30m` and `1.5s`.

use std::time::Duration;

const SECOND: u128 = 1_000_000_000;

/// The text is not a usable duration.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Not Go's syntax, or longer than about 292 years.
    #[error("invalid duration {0:?}: write numbers with units, such as 30s, 5m or 1h30m")]
    Invalid(String),
    /// Below zero, where only a length of time makes sense.
    #[error("invalid duration {0:?}: it is negative")]
    Negative(String),
}

/// Reads a duration that is not negative.
pub fn parse(text: &str) -> Result<Duration, Error> {
    u64::try_from(parse_nanos(text)?).map(Duration::from_nanos).map_err(|_| Error::Negative(text.into()))
}

/// Go's `time.ParseDuration`: signed nanoseconds.
pub fn parse_nanos(text: &str) -> Result<i64, Error> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    magnitude(text.strip_prefix(['-', '+']).unwrap_or(text))
        .and_then(|nanos| i64::try_from(sign * i128::try_from(nanos).ok()?).ok())
        .ok_or_else(|| Error::Invalid(text.into()))
}

fn magnitude(mut rest: &str) -> Option<u128> {
    if rest == "0" {
        return Some(0);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0u128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') {
            return None;
        }
        let fraction = fraction.get(..18).unwrap_or(fraction);
        let scaled: u128 = format!("{whole}{fraction}").parse().ok()?;
        total = total.checked_add(scaled.checked_mul(unit)? / 10u128.pow(u32::try_from(fraction.len()).ok()?))?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

/// Go's `Duration.String`, such as `1h0m0s`.
pub fn format(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    let seconds = nanos / SECOND;
    let last = || decimal(nanos % (60 * SECOND), 9);
    match nanos {
        0 => "0s".into(),
        1..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => format!("{}µs", decimal(nanos, 3)),
        1_000_000..SECOND => format!("{}ms", decimal(nanos, 6)),
        _ if seconds < 60 => format!("{}s", last()),
        _ if seconds < 3600 => format!("{}m{}s", seconds / 60, last()),
        _ => format!("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, last()),
    }
}

/// [`format()`] for signed nanoseconds.
pub fn format_nanos(nanos: i64) -> String {
    let sign = if nanos < 0 { "-" } else { "" };
    format!("{sign}{}", format(Duration::from_nanos(nanos.unsigned_abs())))
}

fn decimal(value: u128, places: u32) -> String {
    let unit = 10u128.pow(places);
    let text = format!("{}.{:02$}", value / unit, value % unit, places as usize);
    text.trim_end_matches('0').trim_end_matches('.').into()
}
