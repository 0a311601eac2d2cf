//! `appset app`: works on Application objects over the kubeconfig, and leaves the syncing to the controller.

mod diff;
mod follow;
mod inspect;
mod operate;
mod view;
mod wait;

use std::collections::BTreeSet;

use appset_crds::{Application, ApplicationSource};

use super::connection::{Connection, Session};
use super::{Failure, Outcome};
use crate::api::{Endpoint, ObjectName, RawObject};

/// Inspect and sync Applications
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    List(inspect::List),
    Get(inspect::Get),
    Diff(diff::Args),
    Sync(operate::Sync),
    Wait(wait::Args),
    History(inspect::History),
    Rollback(operate::Rollback),
    Terminate(operate::Terminate),
}

impl Args {
    /// Whether exit status 1 means "there are differences", so that a failure needs another.
    pub fn is_diff(&self) -> bool {
        matches!(self.command, Command::Diff(_))
    }
}

pub async fn run(args: Args) -> Outcome {
    let session = &args.connection.open().await?;
    match args.command {
        Command::List(args) => args.run(session).await,
        Command::Get(args) => args.run(session).await,
        Command::Diff(args) => args.run(session).await,
        Command::Sync(args) => args.run(session).await,
        Command::Wait(args) => args.run(session).await,
        Command::History(args) => args.run(session).await,
        Command::Rollback(args) => args.run(session).await,
        Command::Terminate(args) => args.run(session).await,
    }
}

/// Applications by name or by label.
#[derive(Debug, Default, clap::Args)]
#[group(skip)]
struct Selection {
    /// The Applications, each as [NAMESPACE/]NAME
    #[arg(value_name = "NAME", required_unless_present = "selector")]
    names: Vec<String>,
    /// Choose them by label instead, as in team=shop,env!=prod
    #[arg(short = 'l', long, conflicts_with = "names")]
    selector: Option<String>,
    /// Look for the labels in every namespace
    #[arg(short = 'A', long, requires = "selector")]
    all_namespaces: bool,
}

impl Selection {
    fn one(name: &str) -> Self {
        Self { names: vec![name.to_owned()], ..Self::default() }
    }

    /// The chosen Applications that exist, and a complaint if some do not.
    async fn find(&self, session: &Session) -> Result<(Vec<Application>, Option<String>), Failure> {
        let (endpoint, mut found, mut complaint) = (Endpoint::applications(), Vec::new(), None);
        if let Some(selector) = &self.selector {
            found = session.list(&endpoint, session.scope(self.all_namespaces), selector).await?;
            complaint = found.is_empty().then(|| format!("no Application has the labels {selector}"));
        }
        for name in self.names.iter().map(|name| session.name(name)).collect::<BTreeSet<_>>() {
            match session.api.get(&endpoint, &name.namespace, &name.name).await? {
                Some(object) => found.push(object),
                None => complaint = Some(format!("Application {name} not found")),
            }
        }
        Ok((found.iter().map(decode).collect::<Result<_, _>>()?, complaint))
    }

    /// Fails rather than choosing fewer, so that a mistyped name or label is not a success.
    async fn fetch(&self, session: &Session) -> Result<Vec<Application>, Failure> {
        let (apps, complaint) = self.find(session).await?;
        complaint.map_or(Ok(apps), |complaint| Err(complaint.into()))
    }
}

async fn fetch(session: &Session, argument: &str) -> Result<Application, Failure> {
    decode(&session.get(&Endpoint::applications(), argument).await?)
}

fn decode(object: &RawObject) -> Result<Application, Failure> {
    object.decode().map_err(|error| format!("Application {}: {error}", object.name).into())
}

fn check_revisions(given: &[String], sources: &[ApplicationSource]) -> Result<(), String> {
    if given.is_empty() || given.len() == sources.len() {
        return Ok(());
    }
    Err(format!("it has {} source(s), so give --revision that many times", sources.len()))
}

fn name_of(app: &Application) -> ObjectName {
    ObjectName::new(&app.metadata.namespace, &app.metadata.name)
}
