//! `appset app wait`.

use appset_crds::{Application, HealthStatusCode, OperationPhase, SyncStatusCode, names};

use super::Selection;
use super::follow::{Patience, Step};
use crate::application::status;
use crate::cli::Outcome;
use crate::cli::connection::Session;

/// Wait until Applications are Synced, Healthy and not syncing, or for just some of these
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    goal: Goal,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
#[group(skip)]
struct Goal {
    /// Wait until Synced
    #[arg(long)]
    sync: bool,
    /// Wait until Healthy
    #[arg(long)]
    health: bool,
    /// Wait until Suspended; with --health, until either
    #[arg(long)]
    suspended: bool,
    /// Wait until Degraded; with --health, until either
    #[arg(long)]
    degraded: bool,
    /// Wait until no sync is running, and fail if the last one failed
    #[arg(long)]
    operation: bool,
    /// Wait until deleted
    #[arg(long, conflicts_with_all = ["sync", "health", "suspended", "degraded", "operation"])]
    delete: bool,
}

impl Args {
    pub async fn run(self, session: &Session) -> Outcome {
        let Self { selection, goal, patience } = self;
        if !goal.delete {
            let apps = selection.fetch(session).await?;
            return patience.follow(session, &selection, apps, |app| goal.judge(app)).await?.report();
        }
        let (apps, _) = selection.find(session).await?;
        let remains = |app: &Application| {
            let cause = first_error(app).unwrap_or_default();
            Step::Waiting(format!(
                "{}{cause}",
                if app.metadata.is_deleting() { "being deleted" } else { "not deleted" }
            ))
        };
        patience.follow(session, &selection, apps, remains).await?.expecting_deletion().report()
    }
}

impl Goal {
    fn judge(self, app: &Application) -> Step {
        let everything = self == Self::default();
        let (sync, health) = (app.status.sync.status, app.status.health.status);
        let healths = [
            (self.health || everything, HealthStatusCode::Healthy),
            (self.suspended, HealthStatusCode::Suspended),
            (self.degraded, HealthStatusCode::Degraded),
        ];
        let health_will_do = healths.contains(&(true, health)) || healths.iter().all(|(wanted, _)| !wanted);
        let sync_will_do = sync == SyncStatusCode::Synced || !(self.sync || everything);
        match operation(app) {
            step @ Step::Waiting(_) if self.operation || everything => step,
            step @ Step::Failed(_) if self.operation => step,
            _ if is_stale(app) => Step::Waiting(format!(
                "waiting for the controller to compare it{}",
                first_error(app).unwrap_or_default()
            )),
            _ if health_will_do && sync_will_do => Step::Done,
            _ => Step::Waiting(format!("{sync}, {health}{}", first_error(app).unwrap_or_default())),
        }
    }
}

/// How far the Application's sync has come, if it has one.
pub fn operation(app: &Application) -> Step {
    match &app.status.operation_state {
        Some(state) if !state.phase.is_completed() => Step::Waiting(format!("{}: {}", state.phase, state.message)),
        _ if app.operation.is_some() => Step::Waiting("waiting for the controller to start the sync".into()),
        Some(state) if state.phase != OperationPhase::Succeeded => {
            Step::Failed(format!("the sync ended in phase {}: {}", state.phase, state.message))
        }
        _ => Step::Done,
    }
}

/// Whether the status is about an earlier spec, as it is for a moment after `kubectl apply`.
fn is_stale(app: &Application) -> bool {
    app.metadata.annotation(names::REFRESH).is_some() || !status::describes(&app.status.sync, &app.spec)
}

fn first_error(app: &Application) -> Option<String> {
    let error = app.status.conditions.iter().find(|condition| condition.is_error())?;
    Some(format!(" ({}: {})", error.r#type, error.message))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn judge(goal: Goal, changes: Value) -> Step {
        let spec = json!({"source": {"repoURL": "repo", "path": "web"}});
        let status = json!({"sync": {"status": "Synced", "comparedTo": spec}, "health": {"status": "Healthy"}});
        let mut app = json!({"spec": spec, "status": status});
        json_patch::merge(&mut app, &changes);
        goal.judge(&serde_json::from_value(app).unwrap())
    }

    #[test]
    fn with_no_flag_it_waits_for_sync_health_the_operation_and_a_fresh_comparison() {
        assert_eq!(judge(Goal::default(), json!({})), Step::Done);
        for changes in [
            json!({"status": {"sync": {"status": "OutOfSync"}}}),
            json!({"status": {"health": {"status": "Progressing"}}}),
            json!({"operation": {"sync": {}}}),
            json!({"spec": {"source": {"targetRevision": "v2"}}}),
            json!({"spec": {"destination": {"name": "prod"}}}),
        ] {
            assert!(matches!(judge(Goal::default(), changes.clone()), Step::Waiting(_)), "{changes}");
        }
    }

    #[test]
    fn a_flag_narrows_what_it_waits_for() {
        let broken = json!({"status": {"health": {"status": "Degraded"}, "operationState": {"phase": "Failed"}}});
        let none = Goal::default();
        assert_eq!(judge(Goal { sync: true, ..none }, broken.clone()), Step::Done);
        assert_eq!(judge(Goal { health: true, degraded: true, ..none }, broken.clone()), Step::Done);
        assert!(matches!(judge(Goal { health: true, ..none }, broken.clone()), Step::Waiting(_)));
        assert!(matches!(judge(Goal { operation: true, ..none }, broken), Step::Failed(_)));
    }
}
