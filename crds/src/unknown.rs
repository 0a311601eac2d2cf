//! Finds the fields of a manifest that no type here knows.

use std::fmt;

use serde_json::Value;

use crate::record::{Field, Property, Shape};
use crate::{AppProject, Application, ApplicationSet};

/// A field that is kept but means nothing to the controllers, most often a typing mistake.
#[derive(Clone, Debug, PartialEq)]
pub struct UnknownField {
    /// Where it is, as in `spec.sources[0].helm.valuesFiles`.
    pub path: String,
    /// The known field that was probably meant: one of that name a level down, or one beside it with a close name.
    pub nearest: Option<String>,
}

impl fmt::Display for UnknownField {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "unknown field {}", self.path)?;
        self.nearest.as_ref().map_or(Ok(()), |nearest| write!(out, " (did you mean {nearest}?)"))
    }
}

/// The unknown fields under `spec` of an ApplicationSet or AppProject, by its `kind`, or else of an Application or a
/// template of one.
pub fn unknown_fields(object: &Value) -> Vec<UnknownField> {
    let shape = match object["kind"].as_str() {
        Some("ApplicationSet") => ApplicationSet::shape(),
        Some("AppProject") => AppProject::shape(),
        _ => Application::shape(),
    };
    let mut found = Vec::new();
    if let Shape::Record(properties) = shape
        && let Some(spec) = properties.iter().find(|property| property.name == "spec")
    {
        search(&object["spec"], (spec.shape)(), "spec", &mut found);
    }
    found
}

fn search(value: &Value, shape: Shape, path: &str, found: &mut Vec<UnknownField>) {
    match (shape, value) {
        (Shape::List(item), Value::Array(items)) => {
            for (index, value) in items.iter().enumerate() {
                search(value, item(), &format!("{path}[{index}]"), found);
            }
        }
        (Shape::Record(properties), Value::Object(fields)) => {
            for (name, value) in fields {
                let path = format!("{path}.{name}");
                match properties.iter().find(|property| property.name == name) {
                    Some(property) => search(value, (property.shape)(), &path, found),
                    None => found.push(UnknownField {
                        path,
                        nearest: below(name, properties).or_else(|| beside(name, properties)),
                    }),
                }
            }
        }
        _ => {}
    }
}

/// A block that is indented too little lands one level above its place.
fn below(name: &str, known: &[Property]) -> Option<String> {
    let holds = |parent: &&Property| matches!((parent.shape)(), Shape::Record(fields) if fields.iter().any(|field| field.name == name));
    known.iter().find(holds).map(|parent| format!("{}.{name}", parent.name))
}

fn beside(name: &str, known: &[Property]) -> Option<String> {
    const CLOSE: f64 = 0.8;
    let name = name.to_lowercase();
    known
        .iter()
        .map(|property| (strsim::jaro_winkler(&name, &property.name.to_lowercase()), property.name))
        .filter(|(similarity, _)| *similarity >= CLOSE)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name.to_owned())
}
