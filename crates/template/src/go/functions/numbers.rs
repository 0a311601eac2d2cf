//! Sprig's conversions and arithmetic. What is not a number counts as 0, and integers wrap around.

use std::num::IntErrorKind;

use appset_formats::yaml;

use super::{Call, Function, Outcome, function, ok};
use crate::error::Fault;
use crate::go::Value;
use crate::go::value::{Element, SLOT_BYTES};

pub(super) const FUNCTIONS: &[Function] = &[
    function("int", "a", |c| ok(Value::int(to_int(c.any(0))))),
    function("int64", "a", |c| ok(to_int(c.any(0)))),
    function("float64", "a", |c| ok(to_float(c.any(0)))),
    function("atoi", "s", |c| {
        ok(Value::int(c.str(0).parse::<i64>().unwrap_or_else(|error| match error.kind() {
            IntErrorKind::PosOverflow => i64::MAX,
            IntErrorKind::NegOverflow => i64::MIN,
            _ => 0,
        })))
    }),
    function("toDecimal", "A", |c| ok(i64::from_str_radix(&c.any(0).to_string(), 8).unwrap_or(0))),
    function("add1", "a", |c| ok(to_int(c.any(0)).wrapping_add(1))),
    function("add", "a*", |c| integers(c, i64::wrapping_add)),
    function("sub", "aa", |c| integers(c, i64::wrapping_sub)),
    function("mul", "aa*", |c| integers(c, i64::wrapping_mul)),
    function("div", "aa", |c| divide(c, i64::wrapping_div)),
    function("mod", "aa", |c| divide(c, i64::wrapping_rem)),
    function("max biggest", "aa*", |c| integers(c, i64::max)),
    function("min", "aa*", |c| integers(c, i64::min)),
    function("maxf", "aa*", |c| ok(c.arguments.iter().map(to_float).fold(f64::NEG_INFINITY, f64::max))),
    function("minf", "aa*", |c| ok(c.arguments.iter().map(to_float).fold(f64::INFINITY, f64::min))),
    function("ceil", "a", |c| ok(to_float(c.any(0)).ceil())),
    function("floor", "a", |c| ok(to_float(c.any(0)).floor())),
    function("round", "aif*", |c| {
        let scale = 10f64.powf(c.int(1) as f64);
        let scaled = to_float(c.any(0)) * scale;
        let rounds_up = scaled.fract() >= c.from(2).first().map_or(0.5, to_float);
        ok(if rounds_up { scaled.ceil() } else { scaled.floor() } / scale)
    }),
    function("until", "i", |c| ok(Value::list(steps(c, 0, c.int(0), c.int(0).signum())?, Element::Int))),
    function("untilStep", "iii", |c| ok(Value::list(steps(c, c.int(0), c.int(1), c.int(2))?, Element::Int))),
    function("seq", "i*", sequence),
];

pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number, _) => *number,
        Value::Float(number) => *number as i64,
        Value::Bool(value) => (*value).into(),
        Value::String(text) => {
            let zero_fraction =
                |(_, fraction): &(&str, &str)| !fraction.is_empty() && fraction.bytes().all(|b| b == b'0');
            let whole = text.split_once('.').filter(zero_fraction).map_or(&**text, |(whole, _)| whole);
            yaml::integer(&whole.replace('_', "")).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => 0,
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::String(text) => text.replace('_', "").parse().unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

fn integers(call: &Call<'_>, combine: fn(i64, i64) -> i64) -> Outcome {
    ok(call.arguments.iter().map(to_int).reduce(combine).unwrap_or(0))
}

fn divide(call: &Call<'_>, combine: fn(i64, i64) -> i64) -> Outcome {
    if to_int(call.any(1)) == 0 { Err("integer divide by zero".into()) } else { integers(call, combine) }
}

/// From `start` towards `stop`, which is left out. A step in the wrong direction gives nothing.
fn steps(call: &mut Call<'_>, start: i64, stop: i64, step: i64) -> Result<Vec<Value>, Fault> {
    let heads_there = step != 0 && (step > 0) == (stop > start);
    let count = if heads_there { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    call.reserve(count.saturating_mul(SLOT_BYTES))?;
    Ok(std::iter::successors(Some(start), |number| number.checked_add(step)).take(count).map(Value::int).collect())
}

/// Like the `seq` program: `seq END`, `seq START END` or `seq START STEP END`.
fn sequence(call: &mut Call<'_>) -> Outcome {
    let (start, step, end) = match call.arguments.len() {
        1 => (1, None, call.int(0)),
        2 => (call.int(0), None, call.int(1)),
        3 => (call.int(0), Some(call.int(1)), call.int(2)),
        _ => return ok(""),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(call, start, end.saturating_add(direction), step.unwrap_or(direction))?;
    ok(numbers.iter().map(Value::to_string).collect::<Vec<_>>().join(" "))
}
