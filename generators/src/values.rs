//! A generator's `values`: extra parameters, each a template over the row's own.

use std::collections::BTreeMap;

use appset_template::Text;
use serde_json::{Map, Value};

use crate::row::Shape;
use crate::{Error, Row, Scope, Set, Warnings, findings};

/// Renders `values` for each row. No value sees another, so none can be expanded twice.
pub(crate) async fn append(
    values: &BTreeMap<String, String>,
    mut rows: Vec<Row>,
    scope: &Scope<'_>,
) -> Result<Vec<Row>, Error> {
    scope.check_rows(rows.len())?;
    if values.is_empty() || rows.is_empty() {
        return Ok(rows);
    }
    let values = values.clone();
    scope.compute(move |set, warnings| render(&values, &mut rows, set, warnings).map(|()| rows)).await
}

fn render(
    values: &BTreeMap<String, String>,
    rows: &mut [Row],
    set: &Set,
    warnings: &mut Warnings,
) -> Result<(), Error> {
    let mut texts = Vec::new();
    for (key, source) in values {
        let text = Text::compile(source, &set.dialect, &set.template_limits);
        texts.push((key, text.map_err(|error| Error::from(error).at(key).at("values"))?));
    }
    for row in rows {
        let mut rendered = Map::new();
        for (key, text) in &texts {
            let output = text
                .render(&row.for_template())
                .map_err(|error| Error::Invalid(format!("{}: {error}", row.origin)).at(key).at("values"))?;
            warnings.extend(findings(&output).map(|finding| format!("values.{key}: {finding}")));
            rendered.insert((*key).clone(), output.value.into());
        }
        insert(row, rendered, Shape::from(&set.dialect));
    }
    Ok(())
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
