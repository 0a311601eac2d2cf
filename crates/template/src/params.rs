//! One row of parameters, in the form that each dialect needs.

use std::cell::OnceCell;

use handlebars::Context;
use serde_json::{Map, Value};

use crate::go;

/// One row of parameters. It is converted for the dialect once, however many templates are rendered with it.
///
/// What a Go template changes with `set` or `merge` is seen by later templates given the same `Params`, as in
/// Argo CD, and never reaches the row itself.
pub struct Params<'a> {
    pub(crate) row: &'a Map<String, Value>,
    string_maps: &'a [&'a str],
    go: OnceCell<go::Value>,
    handlebars: OnceCell<Context>,
}

impl<'a> Params<'a> {
    /// The parameters of `row`.
    pub fn new(row: &'a Map<String, Value>) -> Self {
        Self::typed(row, &[])
    }

    /// Like [`Params::new`], where the maps at these dotted paths are Go's `map[string]string`, in which a missing
    /// key reads as `""`. In a path, `*` is each item of a list: `clusters.*.metadata.labels`.
    pub fn typed(row: &'a Map<String, Value>, string_maps: &'a [&'a str]) -> Self {
        Self { row, string_maps, go: OnceCell::new(), handlebars: OnceCell::new() }
    }

    pub(crate) fn for_handlebars(&self) -> &Context {
        self.handlebars.get_or_init(|| Value::Object(self.row.clone()).into())
    }

    pub(crate) fn for_go(&self) -> &go::Value {
        self.go.get_or_init(|| {
            let root = go::Value::from(self.row);
            for path in self.string_maps {
                root.mark_string_maps(path);
            }
            root
        })
    }
}
