//! Go's time layouts, which spell out the reference time `2006-01-02 15:04:05`, in terms of `strftime`.

use jiff::Zoned;
use jiff::civil::Date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;

/// How `%v` prints a time.
pub(super) const DEFAULT: &str = "2006-01-02 15:04:05.999999999 -0700 MST";
/// How JSON holds a time.
pub(super) const RFC_3339: &str = "2006-01-02T15:04:05.999999999Z07:00";

/// Longer spellings come before those that they start with.
#[rustfmt::skip]
const FIELDS: [(&str, &str); 30] = [
    ("January", "%B"), ("Jan", "%b"), ("Monday", "%A"), ("Mon", "%a"), ("MST", "%Z"), ("2006", "%Y"), ("_2006", "_%Y"),
    ("002", "%j"), ("__2", "%_j"), ("01", "%m"), ("02", "%d"), ("03", "%I"), ("04", "%M"), ("05", "%S"), ("06", "%y"),
    ("15", "%H"), ("_2", "%e"), ("1", "%-m"), ("2", "%-d"), ("3", "%-I"), ("4", "%-M"), ("5", "%-S"), ("PM", "%p"),
    ("pm", "%P"), ("-07:00", "%:z"), ("-0700", "%z"), ("-07", "%:::z"), ("Z07:00", "%:z"), ("Z0700", "%z"),
    ("Z07", "%:::z"),
];

enum Piece<'a> {
    Text(&'a str),
    /// Go's spelling and `strftime`'s.
    Field(&'a str, &'static str),
    /// `.000` or `,999`: so many digits of the second, where nines drop trailing zeros.
    Fraction(&'a str),
}

fn pieces(mut layout: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = layout.chars().next()?;
        let after = &layout[first.len_utf8()..];
        let digits =
            &after[..if matches!(first, '.' | ',') { after.bytes().take_while(u8::is_ascii_digit).count() } else { 0 }];
        let is_field = |name: &str| {
            let inside_word = |rest: &str| matches!(name, "Jan" | "Mon") && rest.starts_with(char::is_lowercase);
            layout.strip_prefix(name).is_some_and(|rest| !inside_word(rest))
        };
        let (length, piece) = match FIELDS.iter().find(|(name, _)| is_field(name)) {
            Some((name, code)) => (name.len(), Piece::Field(name, code)),
            None if !digits.is_empty() && ['0', '9'].iter().any(|digit| digits.chars().all(|c| c == *digit)) => {
                (1 + digits.len(), Piece::Fraction(&layout[..=digits.len()]))
            }
            None => (first.len_utf8(), Piece::Text(&layout[..first.len_utf8()])),
        };
        layout = &layout[length..];
        Some(piece)
    })
}

pub(super) fn format(time: &Zoned, layout: &str) -> String {
    let piece = |piece| match piece {
        Piece::Text(text) => text.into(),
        Piece::Field(name, _) if name.starts_with('Z') && time.offset().is_zero() => "Z".into(),
        Piece::Field("MST", _) if time.time_zone().iana_name().is_none() => time.strftime("%z").to_string(),
        Piece::Field(_, code) => time.strftime(code).to_string(),
        Piece::Fraction(spelling) => {
            let mut fraction = format!("{}{:09}", &spelling[..1], time.subsec_nanosecond());
            fraction.truncate(spelling.len());
            if spelling.ends_with('9') {
                fraction.trim_end_matches('0').trim_end_matches(['.', ',']).into()
            } else {
                fraction
            }
        }
    };
    pieces(layout).map(piece).collect()
}

/// A time without an offset is in UTC.
pub(super) fn parse(text: &str, layout: &str) -> Option<Zoned> {
    let code = |piece| match piece {
        Piece::Text("%") => "%%",
        Piece::Text(text) => text,
        Piece::Field(name, _) if name.starts_with('Z') && text.ends_with('Z') => "Z",
        Piece::Field("MST", _) => ["GMT"].into_iter().find(|zone| text.contains(zone)).unwrap_or("UTC"),
        // Go takes a fraction after the seconds whether or not the layout has one.
        Piece::Field("05", _) => "%S%.f",
        Piece::Field(_, code) => code,
        Piece::Fraction(_) => "",
    };
    let read = BrokenDownTime::parse(pieces(layout).map(code).collect::<String>(), text).ok()?;
    let date = Date::new(read.year().unwrap_or(0), read.month().unwrap_or(1), read.day().unwrap_or(1)).ok()?;
    let time = read.to_time().ok().unwrap_or_default();
    let zone = read.offset().filter(|offset| !offset.is_zero()).map_or(TimeZone::UTC, TimeZone::fixed);
    date.to_datetime(time).to_zoned(zone).ok()
}
