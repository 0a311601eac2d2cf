//! A template that is a JSON tree.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::budget::Budget;
use crate::{Dialect, Error, Limits, Params, Rendered, Text};

/// Argo CD renders these ahead of their siblings, which shows when one field calls `set` and another reads the result.
const FIRST_FIELDS: [&str; 4] = ["name", "labels", "repoURL", "source"];

/// A compiled JSON tree, in which every string and key is a template. All else passes through as it is.
#[derive(Debug)]
pub struct Template {
    root: Node,
    limits: Limits,
}

#[derive(Debug)]
enum Node {
    Constant(Value),
    String(Field),
    List(Vec<Node>),
    Object(Vec<(Field, Node)>),
}

#[derive(Debug)]
struct Field {
    path: Arc<str>,
    text: Text,
}

impl Template {
    /// Compiles `value`. Errors and findings name fields from its root, such as `spec.sources[0].path`.
    pub fn compile(value: &Value, dialect: &Dialect, limits: &Limits) -> Result<Self, Error> {
        Ok(Self { root: Node::compile(value, "", dialect, limits)?, limits: *limits })
    }

    /// Whether it gives its own source for every row.
    pub fn is_constant(&self) -> bool {
        self.root.is_constant()
    }

    /// Renders it for one row.
    pub fn render(&self, params: &Params<'_>) -> Result<Rendered, Error> {
        let mut budget = Budget::new(self.limits);
        let value = self.root.render(params, &mut budget)?;
        Ok(budget.finish(value))
    }
}

impl Node {
    fn compile(value: &Value, path: &str, dialect: &Dialect, limits: &Limits) -> Result<Self, Error> {
        let field = |source: &str, path: &str| {
            let text = Text::compile(source, dialect, limits).map_err(|error| error.in_field(path))?;
            Ok::<_, Error>(Field { path: if text.is_constant() { Arc::default() } else { path.into() }, text })
        };
        Ok(match value {
            Value::String(source) => Self::String(field(source, path)?),
            Value::Array(items) => {
                let item = |(index, item)| Self::compile(item, &format!("{path}[{index}]"), dialect, limits);
                Self::List(items.iter().enumerate().map(item).collect::<Result<_, _>>()?)
            }
            Value::Object(map) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_key(|(key, _)| FIRST_FIELDS.iter().position(|first| first == key).ok_or(()));
                let entry = |(key, value): (&String, _)| {
                    let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                    Ok((field(key, &path)?, Self::compile(value, &path, dialect, limits)?))
                };
                Self::Object(entries.into_iter().map(entry).collect::<Result<_, Error>>()?)
            }
            _ => Self::Constant(value.clone()),
        })
    }

    fn is_constant(&self) -> bool {
        match self {
            Self::Constant(_) => true,
            Self::String(field) => field.text.is_constant(),
            Self::List(items) => items.iter().all(Self::is_constant),
            Self::Object(entries) => entries.iter().all(|(key, value)| key.text.is_constant() && value.is_constant()),
        }
    }

    fn render(&self, params: &Params<'_>, budget: &mut Budget) -> Result<Value, Error> {
        match self {
            Self::Constant(value) => Ok(value.clone()),
            Self::String(field) => field.render(params, budget).map(Value::String),
            Self::List(items) => items.iter().map(|item| item.render(params, budget)).collect(),
            Self::Object(entries) => {
                let mut map = Map::new();
                for (key, value) in entries {
                    map.insert(key.render(params, budget)?, value.render(params, budget)?);
                }
                Ok(map.into())
            }
        }
    }
}

impl Field {
    fn render(&self, params: &Params<'_>, budget: &mut Budget) -> Result<String, Error> {
        if !self.text.is_constant() {
            budget.field = Some(self.path.clone());
        }
        self.text.run(params, budget).map_err(|error| error.in_field(&self.path))
    }
}
