//! One entry of a `generators` list: which generator it names, and the selector that follows it.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use appset_crds::{
    ClusterGenerator, DuckTypeGenerator, GitGenerator, LabelSelector, ListGenerator, PluginGenerator,
    PullRequestGenerator, SCMProviderGenerator, lenient,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::matrix::Matrix;
use crate::merge::Merge;
use crate::rows::Found;
use crate::selector::Selector;
use crate::service::POLL;
use crate::{Error, Generator, Rows, Scope};

type Reader = fn(&Value) -> Result<Box<dyn Generator>, Error>;

/// Every generator, in the order in which Argo CD runs those that share an entry.
const GENERATORS: [(&str, Reader); 9] = [
    ("list", read::<ListGenerator>),
    ("clusters", read::<ClusterGenerator>),
    ("git", read::<GitGenerator>),
    ("scmProvider", read::<SCMProviderGenerator>),
    ("clusterDecisionResource", read::<DuckTypeGenerator>),
    ("pullRequest", read::<PullRequestGenerator>),
    ("matrix", read::<Matrix>),
    ("merge", read::<Merge>),
    ("plugin", read::<PluginGenerator>),
];

fn read<G: Generator + DeserializeOwned + 'static>(spec: &Value) -> Result<Box<dyn Generator>, Error> {
    Ok(Box::new(G::deserialize(spec)?))
}

/// What one top-level generator produced.
#[derive(Debug)]
pub struct Output {
    /// Its key in the entry, such as `git`.
    pub kind: &'static str,
    /// Its own template, which overrides the set's. `null` when it has none.
    pub template: Value,
    /// Its rows.
    pub rows: Rows,
}

/// Runs an entry of `spec.generators`. It usually names one generator, but may name several.
pub async fn evaluate(entry: &Value, scope: &Scope<'_>) -> Result<Vec<Output>, Error> {
    let mut outputs = Vec::new();
    for (kind, reader) in named_in(entry)? {
        if depth(entry) > 2 {
            return Err(Error::invalid("matrix and merge generators nest only one level deep").at(kind));
        }
        let mut rows = run(entry, kind, reader, scope).await.inspect_err(|error| {
            if let Some(reset) = error.retry_at() {
                scope.poll(None, reset.saturating_duration_since(Instant::now()) + Duration::from_secs(1));
            }
        })?;
        rows.failures = rows.failures.into_iter().map(|error| error.at(kind)).collect();
        scope.spend_rows(rows.unselected_count());
        outputs.push(Output { kind, template: entry[kind]["template"].clone(), rows });
    }
    Ok(outputs)
}

/// Runs an entry inside a matrix or a merge.
pub(crate) async fn evaluate_child(entry: &Value, scope: &Scope<'_>) -> Result<Found, Error> {
    let [(kind, reader)] = named_in(entry)?[..] else {
        return Err(Error::invalid("more than one generator in one entry; start each with a dash of its own"));
    };
    let mut entry = Cow::Borrowed(entry);
    if depth(&entry) > 0 {
        let nested = entry.to_mut()[kind].get_mut("generators").and_then(Value::as_array_mut);
        nested.into_iter().flatten().for_each(lenient::respell_generator);
    }
    run(&entry, kind, reader, scope).await?.multiply_out().map(|found| found.at(kind)).map_err(|error| error.at(kind))
}

/// Has the set polled as often as `entry` asks, although it does not run.
pub(crate) fn note_polls(entry: &Value, scope: &Scope<'_>) {
    let often = scope.options.requeue_after;
    let defaults = [
        ("git", often),
        ("clusterDecisionResource", often),
        ("scmProvider", POLL),
        ("pullRequest", POLL),
        ("plugin", POLL),
    ];
    for (kind, default) in defaults.into_iter().filter(|(kind, _)| entry[kind].is_object()) {
        scope.poll(entry[kind]["requeueAfterSeconds"].as_i64(), default);
    }
    children(entry).for_each(|child| note_polls(child, scope));
}

async fn run(entry: &Value, kind: &str, reader: Reader, scope: &Scope<'_>) -> Result<Rows, Error> {
    let selector = selector(&entry["selector"]).map_err(|error| error.at("selector"))?;
    let generate = async {
        let rows = reader(&entry[kind])?.generate(scope).await?;
        scope.check_rows(rows.unselected_count())?;
        Ok(rows.selected_by(selector))
    };
    generate.await.map_err(|error: Error| error.at(kind))
}

fn named_in(entry: &Value) -> Result<Vec<(&'static str, Reader)>, Error> {
    let named: Vec<_> = GENERATORS.into_iter().filter(|(kind, _)| !entry[kind].is_null()).collect();
    if !named.is_empty() {
        return Ok(named);
    }
    let kinds = GENERATORS.map(|(kind, _)| kind);
    let key = entry.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).find(|key| *key != "selector");
    Err(Error::Invalid(match key {
        Some(key) if kinds.contains(&key) => format!("{key} has no value; write `{key}: {{}}`, or indent its fields"),
        Some(key) => format!("unknown generator {key:?}; expected one of {}", kinds.join(", ")),
        None => format!("no known generator; expected one of {}", kinds.join(", ")),
    }))
}

/// The entries inside the matrix or merge of `entry`.
fn children(entry: &Value) -> impl Iterator<Item = &Value> {
    ["matrix", "merge"].into_iter().filter_map(|kind| entry[kind]["generators"].as_array()).flatten()
}

fn depth(entry: &Value) -> usize {
    children(entry).map(|child| 1 + depth(child)).max().unwrap_or(0)
}

fn selector(spec: &Value) -> Result<Option<Selector>, Error> {
    Option::<LabelSelector>::deserialize(spec)?.map(Selector::of_params).transpose()
}
