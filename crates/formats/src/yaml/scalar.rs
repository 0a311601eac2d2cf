//! What an unquoted word means to go-yaml v2, which kubectl and Argo CD read with.

use data_encoding::BASE64;
use serde_json::Value;

use crate::float;

/// The meaning of an unquoted scalar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Plain {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text,
}

pub(super) fn resolve(word: &str) -> Plain {
    match word {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Plain::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Plain::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Plain::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Plain::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Plain::Float(f64::NEG_INFINITY),
        _ if word.starts_with('.') => decimal(&word.replace('_', "")),
        _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+') => {
            let word = word.replace('_', "");
            match integer(&word) {
                Some(number) => i64::try_from(number).map_or(Plain::Float(number as f64), Plain::Int),
                None => decimal(&word),
            }
        }
        _ => Plain::Text,
    }
}

/// Reads an integer as Go spells one, with 64 bits and a sign: `0x1f`, `0b11`, `0o17`, and `017` in octal too.
pub fn integer(word: &str) -> Option<i128> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if word.starts_with('-') { -magnitude } else { magnitude })
}

/// Words such as `-inf`, and numbers too large for a float, are text.
fn decimal(word: &str) -> Plain {
    word.parse().ok().filter(|number: &f64| number.is_finite()).map_or(Plain::Text, Plain::Float)
}

/// The value of a scalar that is unquoted, or has a tag of the standard kind such as `!!int`.
pub(super) fn value(word: &str, tag: Option<&str>) -> Result<Value, String> {
    let plain = match tag {
        None | Some("null" | "bool" | "int" | "float") => resolve(word),
        Some("binary") => {
            let packed: String = word.split_whitespace().collect();
            let bytes = BASE64.decode(packed.as_bytes()).map_err(|_| "the !!binary value is not base64")?;
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        Some(_) => return Ok(word.into()),
    };
    match (plain, tag) {
        (Plain::Null, None | Some("null")) => Ok(Value::Null),
        (Plain::Bool(value), None | Some("bool")) => Ok(value.into()),
        (Plain::Int(value), None | Some("int" | "float")) => Ok(value.into()),
        (Plain::Float(value), None | Some("float")) => {
            float::to_value(value).ok_or_else(|| format!("{word} is a number that JSON cannot hold"))
        }
        (_, None) => Ok(word.into()),
        (_, Some(tag)) => Err(format!("the value is not a !!{tag}")),
    }
}

/// JSON's keys are strings, so the key `on` becomes `"true"`.
pub(super) fn key(value: Value) -> Result<String, &'static str> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) if number.is_f64() => Ok(number.as_f64().map(float::format).unwrap_or_default()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Null => Err("a key is null"),
        Value::Array(_) | Value::Object(_) => Err("a key is a list or a map; a value that starts with {{ needs quotes"),
    }
}
