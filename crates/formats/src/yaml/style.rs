//! The choices that go-yaml makes when it writes: how to quote a string, and the order of keys.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::scalar::{self, Plain};

/// Which go-yaml to write like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    V2,
    /// Indents a list under its key, and never folds a line.
    V3,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Single,
    Double,
    Literal,
}

/// Sexagesimal numbers and timestamps, which some other reader could take for something other than text.
static LOOKALIKE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let sexagesimal = r"[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?";
    let date = r"\d{4}-((0?[1-9]|1[0-2])-(0?[1-9]|[12]\d)|(0?[13-9]|1[0-2])-30|(0?[13578]|1[02])-31)";
    let time = r"\d\d?:\d\d?:\d\d?([.,]\d+)?";
    Regex::new(&format!(r"(?-u)^({sexagesimal}|{date}([Tt]{time}(Z|[-+]\d\d:\d\d)| {time})?)$")).ok()
});

pub(super) fn choose(text: &str, flavour: Flavour) -> Style {
    let lookalike = || {
        text.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '+')
            && LOOKALIKE.as_ref().is_some_and(|pattern| pattern.is_match(text))
    };
    let tabs_fit = flavour == Flavour::V3 && text.contains('\n');
    if text.chars().any(|c| c != '\n' && !(c == '\t' && tabs_fit) && needs_escape(c)) {
        Style::Double
    } else if text.contains('\n') {
        if text.ends_with(' ') || text.contains(" \n") { Style::Double } else { Style::Literal }
    } else if scalar::resolve(text) != Plain::Text || lookalike() || (flavour == Flavour::V3 && text == "<<") {
        Style::Double
    } else if looks_like_syntax(text) {
        Style::Single
    } else {
        Style::Plain
    }
}

/// Line breaks and all that go-yaml holds unprintable, which includes tabs and emoji.
pub(super) fn needs_escape(c: char) -> bool {
    !matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}') || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

/// The order of keys: runs of digits by their value, and letters after everything else.
pub(super) fn key_order(a: &str, b: &str, flavour: Flavour) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        let letters_first = flavour == Flavour::V3 && a[..at].ends_with(|c: char| c.is_ascii_digit());
        return (x.is_alphabetic() != letters_first, x).cmp(&(y.is_alphabetic() != letters_first, y));
    }
    // After a digit other than 0, a 0 is significant.
    let inside_number = a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let number = |rest: &str| {
        let digits = rest.bytes().take_while(u8::is_ascii_digit);
        let start = i64::from(inside_number && (x == '0' || y == '0'));
        digits.fold((start, 0), |(value, count), digit| {
            (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), count + 1)
        })
    };
    (number(&a[at..]), x).cmp(&(number(&b[at..]), y))
}
