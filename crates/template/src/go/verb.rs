//! Prints one value under one of `printf`'s directives.

use appset_formats::float;

use super::Value;
use super::quote::quote;
use super::value::IntType;
use crate::Limits;
use crate::error::Fault;

/// The flags, width and precision of a directive such as `%-08.3f`.
pub(super) struct Directive {
    pub sharp: bool,
    pub zero: bool,
    pub plus: bool,
    pub left: bool,
    pub space: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Directive {
    /// The verb applies to each item of a list or map.
    pub fn print(&self, verb: char, value: &Value, out: &mut String, limits: &Limits) -> Result<(), Fault> {
        let as_source = self.sharp && verb == 'v';
        let (open, entries): (_, Vec<_>) = match value {
            Value::List(list) if verb != 'T' => ("[", list.items.iter().map(|item| (None, item.clone())).collect()),
            Value::Map(map) if verb != 'T' => {
                ("map[", map.entries().iter().map(|(key, item)| (Some(key.clone()), item.clone())).collect())
            }
            _ => {
                out.push_str(&self.scalar(verb, value).unwrap_or_else(|| match self.scalar('v', value) {
                    Some(shown) if !value.is_nil() => format!("%!{verb}({}={shown})", value.type_name()),
                    _ => format!("%!{verb}(<nil>)"),
                }));
                return limits.check_size(out.len());
            }
        };
        out.extend(if as_source { [value.type_name(), "{"] } else { [open, ""] });
        for (index, (key, item)) in entries.into_iter().enumerate() {
            if index > 0 {
                out.push_str(if as_source { ", " } else { " " });
            }
            if let Some(key) = key {
                self.print(verb, &Value::String(key), out, limits)?;
                out.push(':');
            }
            match item {
                Value::Nil => out.push_str(if as_source { "interface {}(nil)" } else { "<nil>" }),
                _ => self.print(verb, &item, out, limits)?,
            }
        }
        out.push(if as_source { '}' } else { ']' });
        Ok(())
    }

    /// Nothing if the verb does not suit the type.
    fn scalar(&self, verb: char, value: &Value) -> Option<String> {
        let named = |kind: &IntType| matches!(kind, IntType::Month | IntType::Weekday);
        match (value, verb) {
            (_, 'T') => self.string('s', value.type_name()),
            (Value::Missing | Value::Nil, 'v') | (Value::Bool(_), 'v' | 't') => Some(self.pad(&value.to_string())),
            (Value::Int(_, kind), 'v' | 's' | 'q') if named(kind) => self.string(verb, &value.to_string()),
            (Value::Int(number, _), _) => self.integer(verb, *number),
            (Value::Float(number), _) => self.float(verb, *number),
            (Value::String(text), _) => self.string(verb, text),
            (Value::Time(_) | Value::Version(_), _) => self.string(verb, &value.to_string()),
            _ => None,
        }
    }

    fn string(&self, verb: char, whole: &str) -> Option<String> {
        let cut = self.precision.and_then(|precision| whole.char_indices().nth(precision));
        let text = cut.map_or(whole, |(end, _)| &whole[..end]);
        Some(match verb {
            'v' if self.sharp => self.pad(&quote(text, '"', false)),
            'v' | 's' => self.pad(text),
            'q' if self.sharp && !text.contains(|c: char| c == '`' || (c.is_control() && c != '\t')) => {
                self.pad(&format!("`{text}`"))
            }
            'q' => self.pad(&quote(text, '"', self.plus)),
            'x' | 'X' => {
                let bytes = whole.bytes().take(self.precision.unwrap_or(usize::MAX)).enumerate();
                let prefix = |index| if self.sharp && (index == 0 || self.space) { "0x" } else { "" };
                let pairs: Vec<_> = bytes.map(|(index, byte)| format!("{}{byte:02x}", prefix(index))).collect();
                cased(verb, self.pad(&pairs.join(if self.space { " " } else { "" })))
            }
            _ => return None,
        })
    }

    fn integer(&self, verb: char, number: i64) -> Option<String> {
        let size = number.unsigned_abs();
        let character = || u32::try_from(number).ok().and_then(char::from_u32).unwrap_or('\u{fffd}').to_string();
        let (prefix, digits) = match verb {
            'v' | 'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => (if size == 0 { "" } else { "0" }, format!("{size:o}")),
            'O' => ("0o", format!("{size:o}")),
            'x' | 'X' => ("0x", format!("{size:x}")),
            'c' => return Some(self.pad(&character())),
            'q' => return Some(self.pad(&quote(&character(), '\'', self.plus))),
            'U' if self.sharp => return Some(self.pad(&format!("U+{number:04X} '{}'", character()))),
            'U' => return Some(self.pad(&format!("U+{number:04X}"))),
            _ => return None,
        };
        let sign = self.sign(verb, number < 0);
        let filled = if self.zero && !self.left { self.width.saturating_sub(sign.len()) } else { 0 };
        let digits = if size == 0 && self.precision == Some(0) { "" } else { &digits };
        let zeros = "0".repeat(self.precision.unwrap_or(filled).saturating_sub(digits.len()));
        let prefix = if self.sharp || verb == 'O' { prefix } else { "" };
        Some(self.pad_with(" ", &cased(verb, format!("{sign}{prefix}{zeros}{digits}"))))
    }

    fn float(&self, verb: char, number: f64) -> Option<String> {
        let decimals = self.precision.or(Some(6));
        let digits = match verb {
            'v' | 'g' | 'G' => float::general(number.abs(), self.precision),
            'e' | 'E' => float::scientific(number.abs(), decimals),
            'f' | 'F' => float::fixed(number.abs(), decimals),
            _ => return None,
        };
        if !number.is_finite() {
            return Some(self.pad_with(" ", &float::format(number)));
        }
        let sign = self.sign(verb, number.is_sign_negative());
        let filled = if self.zero && !self.left { self.width.saturating_sub(sign.len() + digits.len()) } else { 0 };
        Some(self.pad_with(" ", &cased(verb, format!("{sign}{}{digits}", "0".repeat(filled)))))
    }

    fn sign(&self, verb: char, negative: bool) -> &'static str {
        let choices = [(negative, "-"), (self.plus && verb != 'v', "+"), (self.space, " ")];
        choices.iter().find(|(applies, _)| *applies).map_or("", |(_, sign)| sign)
    }

    fn pad(&self, text: &str) -> String {
        self.pad_with(if self.zero && !self.left { "0" } else { " " }, text)
    }

    fn pad_with(&self, fill: &str, text: &str) -> String {
        let padding = fill.repeat(self.width.saturating_sub(text.chars().count()));
        if self.left { format!("{text}{padding}") } else { padding + text }
    }
}

fn cased(verb: char, text: String) -> String {
    if matches!(verb, 'X' | 'E' | 'G') { text.to_ascii_uppercase() } else { text }
}
