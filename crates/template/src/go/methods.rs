//! The methods of the times and versions that Sprig returns. The receiver is each one's first argument.

use std::rc::Rc;

use appset_formats::version::Version;
use jiff::tz::TimeZone;
use jiff::{Span, Zoned};

use super::functions::{Call, Function, Outcome, function, ok};
use super::value::IntType;
use super::{Value, layout};

pub(super) fn find(receiver: &Value, name: &str) -> Option<&'static Function> {
    let methods = match receiver {
        Value::Time(_) => TIME,
        Value::Version(_) => VERSION,
        _ => return None,
    };
    methods.iter().find(|method| method.names == name)
}

const TIME: &[Function] = &[
    function("Format", "ts", |c| ok(layout::format(c.time(0)?, c.str(1)))),
    function("String", "t", |c| ok(c.any(0).to_string())),
    function("UTC", "t", |c| ok(c.time(0)?.with_time_zone(TimeZone::UTC))),
    function("Unix", "t", |c| ok(c.time(0)?.timestamp().as_second())),
    function("UnixMilli", "t", |c| ok(c.time(0)?.timestamp().as_millisecond())),
    function("UnixNano", "t", |c| ok(c.time(0)?.timestamp().as_nanosecond() as i64)),
    function("Year", "t", |c| ok(Value::int(c.time(0)?.year()))),
    function("Month", "t", |c| ok(Value::Int(c.time(0)?.month().into(), IntType::Month))),
    function("Day", "t", |c| ok(Value::int(c.time(0)?.day()))),
    function("YearDay", "t", |c| ok(Value::int(c.time(0)?.day_of_year()))),
    function("Weekday", "t", |c| ok(Value::Int(c.time(0)?.weekday().to_sunday_zero_offset().into(), IntType::Weekday))),
    function("Hour", "t", |c| ok(Value::int(c.time(0)?.hour()))),
    function("Minute", "t", |c| ok(Value::int(c.time(0)?.minute()))),
    function("Second", "t", |c| ok(Value::int(c.time(0)?.second()))),
    function("Before", "tt", |c| ok(c.time(0)? < c.time(1)?)),
    function("After", "tt", |c| ok(c.time(0)? > c.time(1)?)),
    function("Equal", "tt", |c| ok(c.time(0)? == c.time(1)?)),
    function("AddDate", "tiii", |c| {
        ok(add_date(c.time(0)?, c.int(1), c.int(2), c.int(3)).map_err(|_| "the date is out of range")?)
    }),
];

const VERSION: &[Function] = &[
    function("Major", "a", |c| number(c, 0)),
    function("Minor", "a", |c| number(c, 1)),
    function("Patch", "a", |c| number(c, 2)),
    function("Prerelease", "a", |c| ok(c.version(0)?.0.prerelease())),
    function("Metadata", "a", |c| ok(c.version(0)?.0.metadata())),
    function("Original", "a", |c| ok(c.version(0)?.1.as_str())),
    function("String", "a", |c| ok(c.any(0).to_string())),
    function("Compare", "aa", |c| ok(Value::int(c.version(0)?.0.cmp(&c.version(1)?.0) as i8))),
    function("Equal", "aa", |c| ok(c.version(0)?.0 == c.version(1)?.0)),
    function("LessThan", "aa", |c| ok(c.version(0)?.0 < c.version(1)?.0)),
    function("LessThanEqual", "aa", |c| ok(c.version(0)?.0 <= c.version(1)?.0)),
    function("GreaterThan", "aa", |c| ok(c.version(0)?.0 > c.version(1)?.0)),
    function("GreaterThanEqual", "aa", |c| ok(c.version(0)?.0 >= c.version(1)?.0)),
    function("IncMajor", "a", |c| increment(c, 0)),
    function("IncMinor", "a", |c| increment(c, 1)),
    function("IncPatch", "a", |c| increment(c, 2)),
];

/// A day that the new month lacks spills into the next one: October 31 plus a month is December 1.
fn add_date(time: &Zoned, years: i64, months: i64, days: i64) -> Result<Zoned, jiff::Error> {
    let month =
        time.first_of_month()?.checked_add(Span::new().try_months(years.saturating_mul(12).saturating_add(months))?)?;
    month.checked_add(Span::new().try_days(days.saturating_add(i64::from(time.day()) - 1))?)
}

fn number(call: &Call<'_>, place: usize) -> Outcome {
    ok(Value::Int(call.version(0)?.0.numbers()[place].try_into().unwrap_or(i64::MAX), IntType::Uint64))
}

fn increment(call: &Call<'_>, place: usize) -> Outcome {
    let (version, original) = call.version(0)?;
    let mut numbers = version.numbers();
    // The patch after a prerelease is its release.
    numbers[place] = numbers[place].wrapping_add((place < 2 || version.prerelease().is_empty()).into());
    numbers[place + 1..].fill(0);
    let [major, minor, patch] = numbers;
    version_value(&format!("{}{major}.{minor}.{patch}", if original.starts_with('v') { "v" } else { "" }))
}

pub(super) fn version_value(text: &str) -> Outcome {
    ok(Value::Version(Rc::new((Version::parse(text).map_err(|error| error.to_string())?, text.into()))))
}
