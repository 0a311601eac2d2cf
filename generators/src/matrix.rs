//! `matrix`: each row of one generator with each row of another, which may use the first one's parameters.

use std::collections::HashMap;
use std::sync::Arc;

use appset_template::Template;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use crate::entry::evaluate_child;
use crate::row::drop_nulls;
use crate::{Error, Generator, Row, Rows, Scope};

#[derive(Deserialize)]
pub(crate) struct Matrix {
    #[serde(default)]
    generators: Vec<Value>,
}

#[async_trait]
impl Generator for Matrix {
    async fn generate(&self, scope: &Scope<'_>) -> Result<Rows, Error> {
        let [first, second] = &self.generators[..] else {
            return Err(Error::Invalid(format!("needs exactly two generators, not {}", self.generators.len())));
        };
        let firsts = evaluate_child(first, scope).await.map_err(|error| error.at("generators[0]"))?;
        let (firsts, variants) = {
            let second = second.clone();
            let work = scope.compute(move |set, _| Variants::of(&second, &firsts, set).map(|found| (firsts, found)));
            work.await.map_err(|error| error.at("generators[1]"))?
        };

        let mut seconds: Vec<Arc<[Row]>> = Vec::new();
        let mut count = 0_usize;
        for (entry, uses) in &variants.distinct {
            let entry = serde_json::from_str(entry).map_err(Error::invalid)?;
            let rows = evaluate_child(&entry, scope).await.map_err(|error| error.at("generators[1]"))?;
            count = count.saturating_add(rows.len().saturating_mul(*uses));
            scope.check_rows(count)?;
            seconds.push(rows.into());
            tokio::task::coop::consume_budget().await;
        }
        let factors = firsts.into_iter().zip(variants.of_row).map(|(row, index)| (row, Arc::clone(&seconds[index])));
        Ok(Rows::product(factors.collect(), scope.shape()))
    }
}

/// The second generator as each first row interpolates it. Rows that arrive at the same generator share one run.
#[derive(Default)]
struct Variants {
    /// Each different generator as JSON, with the number of rows that gave it.
    distinct: Vec<(Arc<str>, usize)>,
    /// For each first row, an index into `distinct`.
    of_row: Vec<usize>,
}

impl Variants {
    fn of(second: &Value, firsts: &[Row], set: &crate::Set) -> Result<Self, Error> {
        // Argo CD does not look at the second generator until it has parameters for it.
        if firsts.iter().all(|row| row.params.is_empty()) {
            return Ok(Self::same(second, firsts.len()));
        }
        let mut open = second.clone();
        let mut kept = Vec::new();
        set_aside(&mut open, "", &mut kept);
        let template = Template::compile(&open, &set.dialect, &set.template_limits)?;
        let restore = |mut entry: Value| {
            for (pointer, value) in &kept {
                if let Some(place) = entry.pointer_mut(pointer) {
                    place.clone_from(value);
                }
            }
            entry
        };
        if template.is_constant() {
            return Ok(Self::same(&restore(open), firsts.len()));
        }

        let mut variants = Self::default();
        let mut indexes = HashMap::new();
        for row in firsts {
            let entry = if row.params.is_empty() {
                second.clone()
            } else {
                let rendered = template.render_with(&row.for_template());
                restore(rendered.map_err(|error| Error::Invalid(format!("{}: {error}", row.origin)))?.value)
            };
            let index = *indexes.entry(Arc::<str>::from(entry.to_string())).or_insert_with_key(|json| {
                variants.distinct.push((Arc::clone(json), 0));
                variants.distinct.len() - 1
            });
            variants.distinct[index].1 += 1;
            variants.of_row.push(index);
        }
        Ok(variants)
    }

    fn same(entry: &Value, uses: usize) -> Self {
        let distinct = (uses > 0).then(|| (entry.to_string().into(), uses));
        Self { distinct: distinct.into_iter().collect(), of_row: vec![0; uses] }
    }
}

/// Takes out what the first row must not interpolate, noting where it was: the entry's own selector, which Argo CD
/// reads beforehand, and each generator's `values`, which are rendered later from that generator's rows.
fn set_aside(entry: &mut Value, pointer: &str, kept: &mut Vec<(String, Value)>) {
    for (key, spec) in entry.as_object_mut().into_iter().flatten() {
        match key.as_str() {
            "selector" if pointer.is_empty() => kept.push(("/selector".into(), spec.take())),
            "matrix" | "merge" => {
                let children = spec.get_mut("generators").and_then(Value::as_array_mut);
                for (index, child) in children.into_iter().flatten().enumerate() {
                    set_aside(child, &format!("{pointer}/{key}/generators/{index}"), kept);
                }
            }
            // Argo CD's interpolation loses them.
            "list" => drop_nulls(spec),
            _ => kept.extend(spec.get_mut("values").map(|values| (format!("{pointer}/{key}/values"), values.take()))),
        }
    }
}
