//! Floating-point numbers as Go prints them.

/// Go's `%v`: the fewest digits that read back the same, with an exponent from a million up (`1e+06`).
pub fn format(value: f64) -> String {
    general(value, None)
}

/// Go's `%g`, with that many significant digits or the fewest that read back the same.
pub fn general(value: f64, precision: Option<usize>) -> String {
    if let Some(name) = non_finite(value) {
        return name.into();
    }
    let precision = precision.map(|digits| digits.max(1));
    let (mantissa, exponent) = split(value, precision.map(|digits| digits - 1));
    let digits = precision.map(|digits| i64::try_from(digits).unwrap_or(i64::MAX));
    if exponent < -4 || exponent >= digits.unwrap_or(6) {
        return join(without_trailing_zeros(&mantissa), exponent);
    }
    let decimals = digits.and_then(|digits| usize::try_from(digits - 1 - exponent).ok());
    without_trailing_zeros(&fixed(value, decimals)).into()
}

/// Go's `%e`, with that many decimals.
pub fn scientific(value: f64, decimals: Option<usize>) -> String {
    if let Some(name) = non_finite(value) {
        return name.into();
    }
    let (mantissa, exponent) = split(value, decimals);
    join(&mantissa, exponent)
}

/// Go's `%f`, with that many decimals.
pub fn fixed(value: f64, decimals: Option<usize>) -> String {
    match (non_finite(value), decimals) {
        (Some(name), _) => name.into(),
        (None, Some(decimals)) => format!("{value:.0$}", decimals.min(MAX_DECIMALS)),
        (None, None) => value.to_string(),
    }
}

/// The number as Go's `encoding/json` writes it: an exponent only below 1e-6 and from 1e21 up.
pub fn json(value: f64) -> String {
    if value == 0.0 || (1e-6..1e21).contains(&value.abs()) {
        return value.to_string();
    }
    let (mantissa, exponent) = split(value, None);
    format!("{mantissa}e{exponent:+}")
}

/// The JSON value that the number becomes on a trip through Go's JSON, where `1.0` is `1`. JSON has no infinity or NaN.
pub fn to_value(value: f64) -> Option<serde_json::Value> {
    if value.fract() == 0.0
        && let Ok(whole) = value.to_string().parse::<i64>()
    {
        return Some(whole.into());
    }
    serde_json::Number::from_f64(value).map(Into::into)
}

/// More than any `f64` has, and fewer than would make `format!` panic.
const MAX_DECIMALS: usize = 10_000;

fn non_finite(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => value.is_nan().then_some("NaN"),
    }
}

fn split(value: f64, decimals: Option<usize>) -> (String, i64) {
    let text = match decimals {
        Some(decimals) => format!("{value:.0$e}", decimals.min(MAX_DECIMALS)),
        None => format!("{value:e}"),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.into(), exponent.parse().unwrap_or(0))
}

fn join(mantissa: &str, exponent: i64) -> String {
    format!("{mantissa}e{exponent:+03}")
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}
