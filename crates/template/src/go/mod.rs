//! Go's `text/template`, with Sprig and Argo CD's own functions.

mod eval;
mod functions;
mod layout;
mod methods;
mod parse;
mod printf;
mod quote;
mod scan;
mod syntax;
mod value;
mod verb;

use std::str::FromStr;

use crate::error::Fault;
use crate::{Error, Limits};
pub(crate) use functions::{Call, Regexes, find as find_function, to_json};
pub(crate) use value::Value;

/// One compiled Go template.
#[derive(Debug)]
pub(crate) struct Program {
    tree: syntax::Tree,
    missing: MissingKey,
    regexes: Regexes,
}

impl Program {
    pub fn compile(source: &str, missing: MissingKey, limits: &Limits) -> Result<Self, Error> {
        Ok(Self { tree: parse::parse(source, limits)?, missing, regexes: Regexes::default() })
    }
}

/// What a Go template does about a key that a map lacks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum MissingKey {
    /// `missingkey=default` or `invalid`: goes on, and prints `<no value>`.
    #[default]
    Invalid,
    /// `missingkey=zero`: goes on, with `""` from a map of strings and nil from any other.
    Zero,
    /// `missingkey=error`: fails.
    Error,
}

impl FromStr for MissingKey {
    type Err = Error;

    fn from_str(option: &str) -> Result<Self, Error> {
        match option {
            "missingkey=default" | "missingkey=invalid" => Ok(Self::Invalid),
            "missingkey=zero" => Ok(Self::Zero),
            "missingkey=error" => Ok(Self::Error),
            _ => {
                let cause = format!("unknown option {option:?}: use missingkey=default, invalid, zero or error");
                Err(Error::from(Fault::Invalid(cause)).in_field("goTemplateOptions"))
            }
        }
    }
}

/// A JSON value as Go's `%v` prints it: `1e+06`, `<nil>`, `[a b]`, `map[a:b]`.
pub fn display(value: &serde_json::Value) -> String {
    Value::from(value).to_string()
}

/// Go's strings are bytes, and each one that is not part of a character becomes U+FFFD on the way to JSON.
fn bytes_to_text(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len())).collect()
}
