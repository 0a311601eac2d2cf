//! Go's quoted strings, as `%q` prints them.

use std::fmt::Write;

/// `text` between two of `mark`, with all that is unprintable escaped, and under `ascii` all that is not ASCII.
pub(super) fn quote(text: &str, mark: char, ascii: bool) -> String {
    let mut out = String::from(mark);
    for c in text.chars() {
        let named = "\x07\x08\x0c\n\r\t\x0b".find(c).and_then(|index| "abfnrtv".get(index..=index));
        let _ = match (named, u32::from(c)) {
            (Some(name), _) => write!(out, "\\{name}"),
            _ if c == mark || c == '\\' => write!(out, "\\{c}"),
            _ if is_printable(c) && (c.is_ascii() || !ascii) => write!(out, "{c}"),
            (_, code @ ..0x80) => write!(out, "\\x{code:02x}"),
            (_, code @ ..0x10000) => write!(out, "\\u{code:04x}"),
            (_, code) => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(mark);
    out
}

/// Go's `unicode.IsPrint`, but for code points that are not assigned yet.
pub(super) fn is_printable(c: char) -> bool {
    let invisible = matches!(u32::from(c), 0xad | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060..=0x206f | 0xfeff);
    let private = matches!(u32::from(c), 0xe000..=0xf8ff | 0xe0000..);
    c == ' ' || !(c.is_control() || c.is_whitespace() || invisible || private)
}
