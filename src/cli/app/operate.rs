//! `appset app sync`, `rollback` and `terminate`: each writes the Application's operation, and follows it.

use std::process::ExitCode;

use appset_crds::{
    Application, Operation, OperationInitiator, OperationPhase, RetryStrategy, SyncOperation, SyncOperationResource,
    SyncStrategy, SyncStrategyApply,
};
use serde_json::{Value, json};

use super::follow::{Patience, Step};
use super::{Selection, decode, fetch, name_of, wait};
use crate::api::{Endpoint, Patch, WriteOptions};
use crate::cli::connection::Session;
use crate::cli::{Failure, Outcome, output};

/// Sync Applications, and wait for the result
#[derive(Debug, clap::Args)]
pub struct Sync {
    #[command(flatten)]
    selection: Selection,
    /// Sync to this revision rather than targetRevision; with several sources, give one for each
    #[arg(long)]
    revision: Vec<String>,
    /// Sync only this resource, and run no hooks; may be repeated
    #[arg(long, value_name = "[GROUP:]KIND:[NAMESPACE/]NAME", value_parser = resource)]
    resource: Vec<SyncOperationResource>,
    /// Delete and create a resource that cannot be patched
    #[arg(long)]
    force: bool,
    /// Run no hooks
    #[arg(long)]
    skip_hooks: bool,
    /// Add to or override the Application's sync options, as in Replace=true; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    sync_option: Vec<String>,
    /// How many times to try again [default: the Application's own retry policy]
    #[arg(long, value_name = "COUNT")]
    retry_limit: Option<u32>,
    #[command(flatten)]
    request: Request,
}

/// What a sync and a rollback have in common.
#[derive(Debug, clap::Args)]
#[group(skip)]
struct Request {
    /// Delete resources that are not in the source
    #[arg(long)]
    prune: bool,
    /// Have the server check everything, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Return once it is asked for
    #[arg(long = "async")]
    detach: bool,
    #[command(flatten)]
    patience: Patience,
}

impl Sync {
    pub async fn run(self, session: &Session) -> Outcome {
        self.request.run(session, &self.selection, |app| self.operation(app)).await
    }

    fn operation(&self, app: &Application) -> Result<Operation, String> {
        let sources = app.spec.effective_sources();
        super::check_revisions(&self.revision, &sources)?;
        let leaves_target = self.revision.iter().zip(&*sources).any(|(given, source)| *given != source.target_revision);
        if leaves_target && !self.request.dry_run {
            refuse_if_automated(app)?;
        }
        let how = Some(SyncStrategyApply { force: self.force });
        let (apply, hook) = if self.skip_hooks { (how, None) } else { (None, how) };
        let key = |option: &str| option.split('=').next().map(str::to_owned);
        let is_kept = |option: &&String| !self.sync_option.iter().any(|given| key(given) == key(option));
        let mut sync = SyncOperation {
            resources: self.resource.iter().map(|given| locate(app, given)).collect::<Result<Vec<_>, _>>()?.concat(),
            sync_strategy: Some(SyncStrategy { apply, hook }),
            sync_options: app.spec.sync_options().iter().filter(is_kept).chain(&self.sync_option).cloned().collect(),
            ..SyncOperation::default()
        };
        if app.spec.has_multiple_sources() {
            sync.revisions.clone_from(&self.revision);
        } else {
            sync.revision = self.revision.concat();
        }
        let retry = app.spec.sync_policy.as_ref().and_then(|policy| policy.retry.clone()).unwrap_or_default();
        let retry = RetryStrategy { limit: self.retry_limit.map_or(retry.limit, i64::from), ..retry };
        Ok(Operation { sync: Some(sync), retry, ..Operation::default() })
    }
}

fn resource(text: &str) -> Result<SyncOperationResource, &'static str> {
    // A group is lower case and a kind is not, which tells them apart even when the name has colons of its own.
    let (first, rest) = text.split_once(':').ok_or("expected a kind and a name, as in Deployment:web")?;
    let (group, (kind, name)) = match rest.split_once(':') {
        Some(kind_and_name) if !first.starts_with(char::is_uppercase) => (first, kind_and_name),
        _ => ("*", (first, rest)),
    };
    let (namespace, name) = name.split_once('/').unwrap_or(("*", name));
    Ok(SyncOperationResource { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() })
}

/// The Application's resources that `given` stands for, where `*` is any value.
fn locate(app: &Application, given: &SyncOperationResource) -> Result<Vec<SyncOperationResource>, String> {
    let parts = |of: &SyncOperationResource| [&of.group, &of.kind, &of.namespace, &of.name].map(|s| s.to_lowercase());
    let known = app.status.resources.iter().cloned();
    let found: Vec<_> = known
        .map(|of| SyncOperationResource { group: of.group, kind: of.kind, namespace: of.namespace, name: of.name })
        .filter(|known| parts(given).iter().zip(parts(known)).all(|(given, known)| given == "*" || *given == known))
        .collect();
    if found.is_empty() { Err(format!("it has no resource {}:{}", given.kind, given.name)) } else { Ok(found) }
}

/// Deploy again what an earlier sync deployed
#[derive(Debug, clap::Args)]
pub struct Rollback {
    /// The Application, as [NAMESPACE/]NAME
    name: String,
    /// An ID from `appset app history` [default: the one before the latest]
    id: Option<i64>,
    #[command(flatten)]
    request: Request,
}

impl Rollback {
    pub async fn run(self, session: &Session) -> Outcome {
        self.request.run(session, &Selection::one(&self.name), |app| self.operation(app)).await
    }

    fn operation(&self, app: &Application) -> Result<Operation, String> {
        if !self.request.dry_run {
            refuse_if_automated(app)?;
        }
        let mut history = app.status.history.iter().rev();
        let entry = match self.id {
            Some(id) => history.find(|entry| entry.id == id).ok_or(format!("its history has no ID {id}"))?,
            None => history.nth(1).ok_or("its history has no earlier sync")?,
        };
        let sync = SyncOperation {
            revision: entry.revision.clone(),
            revisions: entry.revisions.clone(),
            source: entry.sources.is_empty().then(|| entry.source.clone()),
            sources: entry.sources.clone(),
            sync_options: app.spec.sync_options().to_vec(),
            // As in Argo CD, going back runs no hooks: an old migration is seldom what is wanted.
            sync_strategy: Some(SyncStrategy { apply: Some(SyncStrategyApply::default()), hook: None }),
            ..SyncOperation::default()
        };
        Ok(Operation { sync: Some(sync), ..Operation::default() })
    }
}

fn refuse_if_automated(app: &Application) -> Result<(), &'static str> {
    let advice = "an automatic sync would undo this at once; first set spec.syncPolicy.automated.enabled to false";
    app.spec.automated().map_or(Ok(()), |_| Err(advice))
}

impl Request {
    async fn run(
        &self,
        session: &Session,
        selection: &Selection,
        plan: impl Fn(&Application) -> Result<Operation, String>,
    ) -> Outcome {
        let initiated_by = OperationInitiator { username: username(session).await, automated: false };
        let edits = |app: &Application| {
            if app.metadata.is_deleting() {
                return Err("it is being deleted".to_owned());
            }
            if matches!(wait::operation(app), Step::Waiting(_)) {
                return Err("another sync is in progress; `appset app terminate` stops it".to_owned());
            }
            let mut operation = Operation { initiated_by: initiated_by.clone(), ..plan(app)? };
            let sync = operation.sync.get_or_insert_default();
            (sync.prune, sync.dry_run) = (self.prune, self.dry_run);
            let mut edits = vec![json!({"op": "add", "path": "/operation", "value": operation})];
            // With the last result gone, the next one to appear is ours.
            let last_result = app.status.operation_state.as_ref();
            edits.extend(last_result.map(|_| json!({"op": "remove", "path": "/status/operationState"})));
            Ok(edits)
        };

        let apps = selection.fetch(session).await?;
        apps.iter().try_for_each(|app| edits(app).map(drop).map_err(|cause| format!("{}: {cause}", name_of(app))))?;
        let mut started = Vec::new();
        for app in apps {
            started.push(edit(session, app, edits).await?);
        }
        if self.detach {
            started.iter().try_for_each(|app| output::print(format!("{}: sync requested\n", name_of(app))))?;
            return Ok(ExitCode::SUCCESS);
        }
        self.patience.follow(session, selection, started, wait::operation).await?.report()
    }
}

/// Stop a running sync
#[derive(Debug, clap::Args)]
pub struct Terminate {
    /// The Application, as [NAMESPACE/]NAME
    name: String,
    #[command(flatten)]
    patience: Patience,
}

impl Terminate {
    pub async fn run(self, session: &Session) -> Outcome {
        let stop = |app: &Application| match &app.status.operation_state {
            Some(state) if !state.phase.is_completed() => Ok(vec![
                json!({"op": "add", "path": "/status/operationState/phase", "value": OperationPhase::Terminating}),
            ]),
            _ if app.operation.is_some() => Ok(vec![json!({"op": "remove", "path": "/operation"})]),
            _ => Err("no sync is in progress".to_owned()),
        };
        let app = edit(session, fetch(session, &self.name).await?, stop).await?;
        let stopped = |app: &Application| match &app.status.operation_state {
            Some(state) if state.phase == OperationPhase::Terminating => wait::operation(app),
            _ => Step::Done,
        };
        self.patience.follow(session, &Selection::one(&self.name), vec![app], stopped).await?.report()
    }
}

/// Applies the JSON Patch that `edits` makes of an Application, deciding anew whenever the controller wrote first.
async fn edit(
    session: &Session,
    mut app: Application,
    edits: impl Fn(&Application) -> Result<Vec<Value>, String>,
) -> Result<Application, Failure> {
    const ATTEMPTS: usize = 10;
    let (endpoint, name) = (Endpoint::applications(), name_of(&app));
    for _ in 0..ATTEMPTS {
        let mut edits = edits(&app).map_err(|cause| format!("{name}: {cause}"))?;
        edits.push(json!({"op": "add", "path": "/metadata/resourceVersion", "value": app.metadata.resource_version}));
        let patch = serde_json::from_value(edits.into())?;
        match session
            .api
            .patch(&endpoint, &name.namespace, &name.name, Patch::Json(&patch), WriteOptions::default())
            .await
        {
            Err(error) if error.is_conflict() => app = fetch(session, &name.to_string()).await?,
            written => return decode(&written?),
        }
    }
    Err(format!("{name}: it keeps changing; try again").into())
}

/// Who the server takes us for, for the history. A server too old to say is no reason not to sync.
async fn username(session: &Session) -> String {
    let endpoint = Endpoint::new("authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview");
    let question = json!({"apiVersion": endpoint.api_version(), "kind": endpoint.kind});
    let review = session.api.create(&endpoint, "", &question, WriteOptions::default()).await;
    let review = review.map(|review| review.value()).unwrap_or_default();
    review["status"]["userInfo"]["username"].as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_argument_may_leave_out_its_group_and_namespace() {
        let app = json!({"status": {"resources": [
            {"group": "apps", "kind": "Deployment", "namespace": "a", "name": "web"},
            {"group": "apps", "kind": "Deployment", "namespace": "b", "name": "web"},
            {"group": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "system:web"},
            {"kind": "Service", "namespace": "a", "name": "web"},
        ]}});
        let app = serde_json::from_value(app).unwrap();
        let count = |text| locate(&app, &resource(text).unwrap()).map_or(0, |found| found.len());
        let texts =
            ["deployment:web", "apps:Deployment:b/web", "ClusterRole:system:web", ":Service:*", ":Deployment:web"];
        assert_eq!(texts.map(count), [2, 1, 1, 1, 0]);
    }
}
