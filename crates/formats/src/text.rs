//! Bytes to text.

use std::borrow::Cow;

/// The bytes are not text in the encoding that they announce.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("not valid {0} text; save the file as UTF-8")]
pub struct Error(&'static str);

/// Reads UTF-8, or whichever encoding a byte order mark names. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed { Err(Error(encoding.name())) } else { Ok(text) }
}
