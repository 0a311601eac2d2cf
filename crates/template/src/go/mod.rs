//! Go's `text/template`, with Sprig and Argo CD's own functions.

mod value;

use std::str::FromStr;

use crate::Error;
use crate::error::Fault;
pub(crate) use value::Value;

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
