//! `matrix`: each row of one generator with each row of another, which may use the first one's parameters.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::vec::IntoIter;

use appset_template::Template;
use async_trait::async_trait;
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use serde::Deserialize;
use serde_json::Value;

use crate::entry::{evaluate_child, note_polls};
use crate::row::drop_nulls;
use crate::rows::Found;
use crate::{Error, Generator, Row, Rows, Scope, Set};

/// How much is interpolated before the row limit is checked again.
const BATCH_BYTES: usize = 64 << 10;
/// After this many failed runs of the second generator the other first rows are left out: each may cost a deadline.
const MAX_FAILED_RUNS: usize = 20;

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
        let (Found { rows, mut failures }, mut left_out) = (firsts.at("generators[0]"), Found::default());
        if rows.is_empty() {
            note_polls(second, scope);
        }
        let factors = pair_up(rows, second.clone(), scope, &mut left_out).await;
        let factors = factors.map_err(|error| error.at("generators[1]"))?;
        scope.check_rows(factors.iter().map(|(_, seconds)| seconds.len()).sum())?;
        failures.extend(left_out.at("generators[1]").failures);
        Ok(Rows::product(factors, scope.shape(), failures))
    }
}

/// Gives each first row its second rows, and stops early once there are too many. Rows that interpolate the second
/// generator alike share one run of it.
async fn pair_up(
    firsts: Vec<Row>,
    second: Value,
    scope: &Scope<'_>,
    left_out: &mut Found,
) -> Result<Vec<(Row, Arc<[Row]>)>, Error> {
    // Argo CD does not parse the second generator until it has parameters for it.
    let has_params = firsts.iter().any(|row| !row.params.is_empty());
    let second = scope.compute(move |set, _| Second::new(second, has_params.then_some(set))).await?;
    let (second, mut waiting) = (Arc::new(second), firsts.into_iter());
    let mut runs: HashMap<Fingerprint, Arc<[Row]>> = HashMap::new();
    let (mut factors, mut count, mut failed_runs) = (Vec::new(), 0, 0);
    while waiting.len() > 0 {
        let (second, batch) = (Arc::clone(&second), waiting);
        let variants;
        (variants, waiting) = scope.compute(move |_, _| second.interpolate_some(batch)).await?;
        for variant in variants {
            let (row, variant) = match variant {
                Ok(variant) => variant,
                Err(error) => {
                    left_out.skip(error)?;
                    continue;
                }
            };
            let seconds = match runs.entry(variant.fingerprint) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let found = evaluate_child(&variant.entry, scope).await;
                    failed_runs += usize::from(found.is_err());
                    let found = found.unwrap_or_else(|error| Found { rows: Vec::new(), failures: vec![error] });
                    found.failures.into_iter().try_for_each(|error| left_out.skip(error))?;
                    place.insert(found.rows.into())
                }
            };
            count += seconds.len();
            factors.push((row, Arc::clone(seconds)));
            if failed_runs == MAX_FAILED_RUNS || scope.check_rows(count).is_err() {
                return Ok(factors);
            }
        }
    }
    Ok(factors)
}

type Fingerprint = [u8; SHA256_OUTPUT_LEN];
type Batch = Vec<Result<(Row, Arc<Variant>), Error>>;

/// The second generator as one first row makes it.
struct Variant {
    entry: Value,
    fingerprint: Fingerprint,
    bytes: usize,
}

impl Variant {
    fn new(entry: Value) -> Arc<Self> {
        let (json, mut fingerprint) = (entry.to_string(), Fingerprint::default());
        fingerprint.copy_from_slice(digest(&SHA256, json.as_bytes()).as_ref());
        Arc::new(Self { entry, fingerprint, bytes: json.len() })
    }
}

/// The second generator, compiled.
struct Second {
    /// For a row without parameters.
    as_written: Arc<Variant>,
    for_others: Interpolation,
}

enum Interpolation {
    Constant(Arc<Variant>),
    /// With what was [set aside](set_aside).
    Template(Template, Vec<(String, Value)>),
}

impl Second {
    /// Without a `set`, no row will have parameters.
    fn new(entry: Value, set: Option<&Set>) -> Result<Self, Error> {
        let (mut open, mut kept) = (entry.clone(), Vec::new());
        set_aside(&mut open, "", &mut kept);
        // Argo CD's interpolation gives each filter an empty list of paths, so a row needs to pass only one of them all.
        let filters = open.pointer_mut("/scmProvider/filters").and_then(Value::as_array_mut);
        for filter in filters.into_iter().flatten().filter(|filter| filter["pathsExist"].is_null()) {
            filter.as_object_mut().map(|filter| filter.insert("pathsExist".into(), Value::Array(Vec::new())));
        }
        let template = set.map(|set| Template::compile(&open, &set.dialect, &set.template_limits)).transpose()?;
        let for_others = match template.filter(|template| !template.is_constant()) {
            Some(template) => Interpolation::Template(template, kept),
            None => Interpolation::Constant(Variant::new(put_back(open, &kept))),
        };
        Ok(Self { as_written: Variant::new(entry), for_others })
    }

    /// Takes rows until their variants fill a batch, and returns the rest.
    fn interpolate_some(&self, mut rows: IntoIter<Row>) -> Result<(Batch, IntoIter<Row>), Error> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(row) = rows.next()
        {
            let variant = match &self.for_others {
                _ if row.params.is_empty() => Arc::clone(&self.as_written),
                Interpolation::Constant(variant) => Arc::clone(variant),
                Interpolation::Template(template, kept) => {
                    let rendered = match template.render(&row.for_template()) {
                        Ok(rendered) => rendered,
                        Err(error) if error.is_limit() => return Err(Error::in_row(&row.origin, &error)),
                        Err(error) => {
                            batch.push(Err(Error::in_row(&row.origin, &error)));
                            continue;
                        }
                    };
                    let variant = Variant::new(put_back(rendered.value, kept));
                    bytes += variant.bytes;
                    variant
                }
            };
            batch.push(Ok((row, variant)));
        }
        Ok((batch, rows))
    }
}

fn put_back(mut entry: Value, kept: &[(String, Value)]) -> Value {
    for (pointer, value) in kept {
        if let Some(place) = entry.pointer_mut(pointer) {
            place.clone_from(value);
        }
    }
    entry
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
