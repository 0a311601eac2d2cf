//! `appset pause` and `appset resume`.

use std::process::ExitCode;

use appset_crds::names;
use serde_json::json;

use super::connection::{Connection, Session};
use super::{Failure, Outcome, output};
use crate::api::{Endpoint, Patch, RawObject, WriteOptions};

/// The set or Application that a command is about.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A set or an Application, as [NAMESPACE/]NAME
    name: String,
    /// Which of the two is meant, where both have that name
    #[arg(long, value_enum)]
    kind: Option<Kind>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Kind {
    Set,
    Application,
}

/// A set or an Application.
pub struct Subject {
    pub session: Session,
    pub endpoint: Endpoint,
    pub object: RawObject,
}

impl Args {
    /// Finds the object. Of two with the name, only those that are `eligible` count, if any is.
    pub async fn find(&self, eligible: impl Fn(&RawObject) -> bool) -> Result<Subject, Failure> {
        let session = self.connection.open().await?;
        let name = session.name(&self.name);
        let mut found = Vec::new();
        for (kind, endpoint) in [(Kind::Set, Endpoint::sets()), (Kind::Application, Endpoint::applications())] {
            if self.kind.is_none_or(|only| only == kind) {
                found.extend(
                    session.api.get(&endpoint, &name.namespace, &name.name).await?.map(|object| (endpoint, object)),
                );
            }
        }
        if found.iter().any(|(_, object)| eligible(object)) {
            found.retain(|(_, object)| eligible(object));
        }
        match (found.pop(), found.is_empty()) {
            (Some((endpoint, object)), true) => Ok(Subject { session, endpoint, object }),
            (Some(_), false) => {
                Err(format!("{name} is both a set and an Application: add --kind set or --kind application").into())
            }
            (None, _) => Err(format!("there is no such ApplicationSet or Application: {name}").into()),
        }
    }
}

impl Subject {
    /// Sets an annotation, or removes it, on this very object and no successor.
    pub async fn annotate(&self, key: &str, value: Option<&str>) -> Result<(), Failure> {
        let (name, patch) =
            (&self.object.name, json!({"metadata": {"uid": self.object.uid, "annotations": {key: value}}}));
        self.session
            .api
            .patch(&self.endpoint, &name.namespace, &name.name, Patch::Merge(&patch), WriteOptions::default())
            .await?;
        Ok(())
    }
}

pub async fn run(args: Args, paused: bool) -> Outcome {
    let is_paused =
        |object: &RawObject| appset_sync::object::annotation(&object.value(), names::PAUSED) == Some("true");
    let subject = args.find(|object| paused || is_paused(object)).await?;
    let (kind, name) = (&subject.endpoint.kind, &subject.object.name);
    if paused && subject.endpoint == Endpoint::applications() && subject.object.controller.is_none() {
        return Err(format!("Application {name} belongs to no set, so there is nothing to pause").into());
    }
    subject.annotate(names::PAUSED, paused.then_some("true")).await?;
    output::print(format_args!("{kind} {name} {}\n", if paused { "paused" } else { "resumed" }))?;
    Ok(ExitCode::SUCCESS)
}
