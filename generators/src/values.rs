//! A generator's `values`: extra parameters, each a template over the row's own.

use std::collections::BTreeMap;

use appset_template::Text;
use serde_json::{Map, Value};

use crate::row::Shape;
use crate::rows::Found;
use crate::{Error, Row, Scope, Set, Warnings, findings};

/// Renders `values` for each row. No value sees another, so none can be expanded twice.
pub(crate) async fn append(
    values: &BTreeMap<String, String>,
    found: impl Into<Found>,
    scope: &Scope<'_>,
) -> Result<Found, Error> {
    let found = found.into();
    scope.check_rows(found.rows.len())?;
    if values.is_empty() || found.rows.is_empty() {
        return Ok(found);
    }
    let values = values.clone();
    scope.compute(move |set, warnings| render(&values, found, set, warnings)).await
}

fn render(
    values: &BTreeMap<String, String>,
    mut found: Found,
    set: &Set,
    warnings: &mut Warnings,
) -> Result<Found, Error> {
    let mut texts = Vec::new();
    for (key, source) in values {
        let text = Text::compile(source, &set.dialect, &set.template_limits);
        texts.push((key, text.map_err(|error| Error::from(error).at(key).at("values"))?));
    }
    for mut row in std::mem::take(&mut found.rows) {
        let rendered = texts.iter().map(|(key, text)| {
            let output = text.render(&row.for_template());
            let output = output.map_err(|error| Error::in_row(&row.origin, &error).at(key).at("values"))?;
            warnings.extend(findings(&output).map(|finding| format!("values.{key}: {finding}")));
            Ok(((*key).clone(), output.value.into()))
        });
        match rendered.collect() {
            Ok(rendered) => {
                insert(&mut row, rendered, Shape::from(&set.dialect));
                found.rows.push(row);
            }
            Err(error) => found.skip(error)?,
        }
    }
    Ok(found)
}

/// Adds `values` to the row as they are.
pub(crate) fn insert(row: &mut Row, values: Map<String, Value>, shape: Shape) {
    match shape {
        Shape::Flat => row.params.extend(values.into_iter().map(|(key, value)| (format!("values.{key}"), value))),
        Shape::Nested if values.is_empty() => {}
        Shape::Nested => {
            row.set("values", values);
            row.string_maps.push("values");
        }
    }
}
