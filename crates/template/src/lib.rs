//! The template dialects, over a JSON tree.
//!
//! A [`Template`] is compiled once and rendered for each row of parameters. Every string in it is a template of its
//! own, keys included, and what a parameter holds is never expanded again.
//!
//! ```
//! use appset_template::{Dialect, Limits, Params, Template};
//! use serde_json::json;
//!
//! let template = Template::compile(&json!({"name": "web-{{env}}"}), &Dialect::Simple, &Limits::default())?;
//! let row = json!({"env": "prod"});
//! let params = Params::new(row.as_object().unwrap());
//! assert_eq!(template.render(&params)?.value, json!({"name": "web-prod"}));
//! # Ok::<(), appset_template::Error>(())
//! ```

mod budget;
mod error;
mod go;
mod handlebars;
mod names;
mod params;
mod simple;
mod text;
mod tree;

use std::sync::Arc;

pub use budget::Limits;
pub use error::Error;
pub use go::{MissingKey, display};
pub use names::{normalize, slug};
pub use params::Params;
pub use text::Text;
pub use tree::Template;

/// The language that a template is written in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// `{{key}}` stands for the string parameter of exactly that name, and stays as it is if there is none.
    #[default]
    Simple,
    /// Go's `text/template`, with Sprig.
    Go(MissingKey),
    /// Handlebars, without HTML escaping.
    Handlebars,
}

impl Dialect {
    /// Go templates under these `goTemplateOptions`.
    pub fn go(options: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let missing = options.into_iter().try_fold(MissingKey::default(), |_, option| option.as_ref().parse());
        missing.map(Self::Go)
    }
}

/// What a template gave, and what in it is probably not what its author meant.
#[derive(Debug, Clone, PartialEq)]
pub struct Rendered<T = serde_json::Value> {
    /// The result.
    pub value: T,
    /// Expressions that had no value, and so stayed in place or printed `<no value>` or nothing.
    pub unresolved: Vec<Finding>,
    /// Numbers that were printed with an exponent, such as `1e+06`.
    pub exponents: Vec<Finding>,
}

/// Something printed that deserves a warning. A render keeps the first 20 distinct ones of each kind.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Finding {
    /// Where in the template, such as `spec.source.path`. Empty for a [`Text`].
    pub field: Arc<str>,
    /// The expression without its braces, or the number as it was printed.
    pub text: String,
}
