//! Does what the planner says, until the sync is over or has to wait.

use std::time::{Duration, Instant};

use appset_crds::{OperationState, SyncOperation};
use appset_sync::options::{effective, listed};
use appset_sync::plan::{self, Action, Awaited, State, Step, Task};
use serde_json::Value;

use super::apply::{Applied, Change};
use super::attempt::{Halt, Memory};
use super::results::{self, Results};
use super::state::Ending;
use super::tasks::{self, Item};
use super::writer::{Mode, WriteError, Writer, concurrently, unpin};
use crate::api::Propagation;
use crate::application::compare::{self, Comparison};
use crate::application::{Draft, Target};
use crate::context::Context;

/// When to look again at a new CRD, which no watch of ours would report as served.
pub(super) const SOON: Duration = Duration::from_millis(250);
const SERVING_DEADLINE: Duration = Duration::from_secs(30);
/// A message that quotes a whole manifest must not make the Application too large to store.
const MESSAGE_BYTES: usize = 1024;
const MIGRATION_MANAGER: &str = "argocd.argoproj.io/client-side-apply-migration-manager";

/// One pass over a sync. `items` runs parallel to `tasks`.
pub(super) struct Sync<'a> {
    pub context: &'a Context,
    pub target: &'a Target,
    pub writer: Writer<'a>,
    pub comparison: &'a Comparison,
    pub request: &'a SyncOperation,
    pub state: &'a mut OperationState,
    pub memory: &'a mut Memory,
    pub tasks: Vec<Task>,
    pub items: Vec<Item>,
    pub results: Results,
}

impl Sync<'_> {
    pub async fn run(mut self, draft: &mut Draft) -> Result<Ending, Halt> {
        let outcome = self.proceed(draft).await;
        self.store();
        outcome
    }

    async fn proceed(&mut self, draft: &mut Draft) -> Result<Ending, Halt> {
        self.validate().await?;
        if self.request.dry_run {
            self.prepare_namespace(Mode::DryRun).await?;
            return Ok(self.rehearse().await);
        }
        self.prepare_namespace(Mode::Real).await?;
        let mut message = results::NONE_LEFT;
        loop {
            self.observe().await?;
            let step = plan::next(&self.tasks);
            match &step {
                Step::Release(hooks) => self.release(hooks, draft).await?,
                Step::Check(positions) => self.check(positions).await?,
                Step::Begin(wave) => self.begin(wave, draft).await?,
                Step::Clear(hooks) => self.delete_hooks(hooks).await,
                Step::Run(batches) => {
                    for batch in batches {
                        self.run_batch(batch).await?;
                    }
                }
                Step::Wait(Awaited::Serving, positions) => self.await_serving(positions)?,
                Step::Wait(awaited, positions) => return Err(self.wait(*awaited, positions, None)),
                Step::Finish { succeeded, discard } => {
                    let failure = (!succeeded).then(|| self.failure());
                    self.delete_hooks(discard).await;
                    return Ok(failure.unwrap_or_else(|| Ending::succeeded(message)));
                }
            }
            message = match step {
                Step::Run(_) => results::ALL_RUN,
                _ => results::NONE_LEFT,
            };
        }
    }

    /// Asks the project about every task before any is carried out.
    async fn validate(&mut self) -> Result<(), Ending> {
        let mut invalid = Vec::new();
        for (position, (task, item)) in self.tasks.iter().zip(&self.items).enumerate() {
            let defined = || {
                let kind = Some((task.key.group.clone(), task.key.kind.clone()));
                self.tasks.iter().any(|crd| crd.defines == kind)
            };
            let skip = || effective(item.object(), &self.request.sync_options, "SkipDryRunOnMissingResource");
            let verdict = match self.writer.admit(&task.key, &item.version).await {
                Err(WriteError::Unserved { .. }) if skip() == Some("true") || defined() => {
                    let Target { project, cluster, .. } = self.target;
                    project.permit_resource(&task.key, !task.key.namespace.is_empty(), cluster).map_err(Into::into)
                }
                Ok(_) if task.key.name.is_empty() => Err(WriteError::Nameless(task.key.kind.clone())),
                verdict => verdict.map(drop),
            };
            let open = matches!(task.state, State::Pending | State::Begun { .. });
            invalid
                .extend(verdict.err().filter(|_| open && task.action != Action::Spare).map(|error| (position, error)));
        }
        for (position, error) in &invalid {
            self.refuse(*position, "", error);
        }
        let reasons = invalid.iter().map(|(position, _)| self.tasks[*position].message.as_str());
        let message = results::because("one or more synchronization tasks are not valid", reasons);
        if invalid.is_empty() { Ok(()) } else { Err(Ending::failed(message)) }
    }

    /// Judges the health of what the sync waits for, once other controllers have had time to react to it.
    async fn observe(&mut self) -> Result<(), Halt> {
        let awaited = plan::awaited(&self.tasks);
        let rest = self.memory.stirred.map(|since| self.memory.wave_delay.saturating_sub(since.elapsed()));
        let unsettled = awaited.iter().any(|&position| reacts_unseen(&self.tasks[position]));
        if let Some(rest) = rest.filter(|rest| unsettled && !rest.is_zero()) {
            return Err(self.wait(Awaited::Health, &awaited, Some(rest)));
        }
        for position in awaited {
            // An Application that contains itself would wait for its own health.
            if let (Some(summary), Some(live)) = (&mut self.tasks[position].live, &self.items[position].live)
                && summary.uid != self.target.object.uid
            {
                summary.health = compare::health_of(self.context, self.target, live).await;
            }
        }
        plan::observe(&mut self.tasks);
        Ok(())
    }

    async fn begin(&mut self, wave: &[usize], draft: &mut Draft) -> Result<(), Halt> {
        let guarded = |&at: &usize| {
            let option = effective(self.items[at].object(), &self.request.sync_options, "Prune");
            self.tasks[at].action == Action::Prune && self.tasks[at].changes && option == Some("confirm")
        };
        let guarded: Vec<_> = wave.iter().copied().filter(guarded).collect();
        if !guarded.is_empty() && !tasks::is_confirmed(&self.target.app, self.state.started_at.as_deref()) {
            return Err(Halt::waiting(results::waiting_for("pruning confirmation of", &self.at(&guarded)), None));
        }
        for &position in wave {
            let task = &mut self.tasks[position];
            let found = task.live.as_ref().filter(|_| task.recreates()).map(|live| live.uid.clone());
            task.state = State::Begun { found };
        }
        let applied = wave.iter().filter(|&&at| !self.tasks[at].is_hook()).map(|&at| self.items[at].object());
        tasks::record_kinds(&mut draft.status, applied);
        "one or more tasks are running".clone_into(&mut self.state.message);
        self.save(draft).await
    }

    async fn release(&mut self, hooks: &[usize], draft: &mut Draft) -> Result<(), Halt> {
        self.save(draft).await?;
        for &position in hooks {
            let Some(live) = &self.items[position].live else { continue };
            match unpin(&self.target.cluster, &self.target.instance, live).await {
                Ok(left) => self.set_live(position, left),
                Err(error) => {
                    let message = format!("Failed to remove hook finalizer: {}", self.masked(position, &error));
                    return Err(Halt::waiting(message, Some(super::attempt::OUTAGE_PAUSE)));
                }
            }
        }
        Ok(())
    }

    async fn delete_hooks(&mut self, hooks: &[usize]) {
        for &position in hooks {
            let Some(live) = &self.items[position].live else { continue };
            match self.writer.delete_hook(live, self.propagation()).await {
                Ok(left) => self.set_live(position, left),
                Err(error) => self.refuse(position, "failed to delete resource: ", &error),
            }
        }
    }

    async fn run_batch(&mut self, batch: &[usize]) -> Result<(), Halt> {
        let answers = concurrently(batch.iter().map(|&position| self.write(position, Mode::Real)).collect()).await;
        let mut lingering = Vec::new();
        for (&position, answer) in batch.iter().zip(answers) {
            let (subject, task) = (self.subject(position), &mut self.tasks[position]);
            let live = match answer {
                Err(error) => {
                    self.refuse(position, "", &error);
                    continue;
                }
                Ok(Some(Applied::Done(live, what))) => {
                    (task.state, task.message) = (State::Running, format!("{subject} {what}"));
                    self.memory.note_change(task);
                    Some(live)
                }
                Ok(Some(Applied::Lingering(live))) if !task.is_prune() => {
                    lingering.push(position);
                    Some(live)
                }
                Ok(_) if task.action == Action::Spare => {
                    task.state = State::Succeeded;
                    continue;
                }
                Ok(left) => {
                    (task.state, task.message) = (State::Succeeded, "pruned".to_owned());
                    left.map(Applied::into_object)
                }
            };
            self.set_live(position, live);
        }
        if lingering.is_empty() { Ok(()) } else { Err(self.wait(Awaited::Deletion, &lingering, None)) }
    }

    /// Carries out one task. There is nothing to return if its object is gone, or was left alone.
    pub async fn write(&self, position: usize, mode: Mode) -> Result<Option<Applied>, WriteError> {
        let (task, Item { desired, live, method, .. }) = (&self.tasks[position], &self.items[position]);
        let option = |name| listed(&self.request.sync_options, name);
        let respected = match (task.action, live) {
            (Action::Prune, Some(live)) if !task.changes => return Ok(Some(Applied::Lingering(live.clone()))),
            (Action::Prune, Some(live)) => {
                return Ok(self.writer.delete(live, self.propagation(), mode).await?.map(Applied::Lingering));
            }
            (Action::Prune | Action::Spare, _) => return Ok(None),
            (Action::Apply | Action::Recreate, Some(live)) if option("RespectIgnoreDifferences") == Some("true") => {
                Some(compare::respecting_ignored(self.target, desired.clone(), live.clone()).await?)
            }
            _ => None,
        };
        let named = self.target.app.metadata.annotation(MIGRATION_MANAGER).filter(|name| !name.is_empty());
        let migrate = option("ClientSideApplyMigration") != Some("false");
        // The hook that is there is deleted first, so its successor is checked as a creation.
        let renewed = task.is_hook() && (task.recreates() || task.live.as_ref().is_some_and(|live| live.terminating));
        let change = Change {
            desired: respected.as_ref().unwrap_or(desired),
            live: live.as_ref(),
            method: if renewed && mode != Mode::Real { method.recreating() } else { *method },
            predecessor: migrate.then(|| named.unwrap_or("kubectl-client-side-apply")),
        };
        self.writer.apply(change, mode).await.map(Some)
    }

    /// Waits for new kinds, but not for ever: a CRD may not serve the version that an object names.
    fn await_serving(&mut self, positions: &[usize]) -> Result<(), Halt> {
        if self.memory.defined.get_or_insert_with(Instant::now).elapsed() < SERVING_DEADLINE {
            return Err(self.wait(Awaited::Serving, positions, Some(SOON)));
        }
        for &position in positions {
            let (key, version) = (Box::new(self.tasks[position].key.clone()), self.items[position].version.clone());
            self.refuse(position, "", &WriteError::Unserved { key, version });
        }
        Ok(())
    }

    fn propagation(&self) -> Propagation {
        match listed(&self.request.sync_options, "PrunePropagationPolicy") {
            Some("background") => Propagation::Background,
            Some("orphan") => Propagation::Orphan,
            _ => Propagation::Foreground,
        }
    }

    /// A hook that runs in several phases is one object to several tasks.
    pub fn set_live(&mut self, position: usize, live: Option<Value>) {
        let (task, summary) = (&self.tasks[position], live.as_ref().map(tasks::summary));
        let twins: Vec<_> = match task.is_hook() {
            true => (0..self.tasks.len()).filter(|&at| at != position && self.tasks[at].key == task.key).collect(),
            false => Vec::new(),
        };
        for twin in twins {
            (self.tasks[twin].live, self.items[twin].live) = (summary.clone(), live.clone());
        }
        (self.tasks[position].live, self.items[position].live) = (summary, live);
    }

    pub fn refuse(&mut self, position: usize, prefix: &str, error: &WriteError) {
        self.tasks[position].message = format!("{prefix}{}", self.masked(position, error));
        (self.tasks[position].state, self.items[position].refused) = (State::Failed, true);
    }

    pub fn masked(&self, position: usize, error: &WriteError) -> String {
        let item = &self.items[position];
        let mut message = error.masked([&item.desired].into_iter().chain(&item.live));
        if message.len() > MESSAGE_BYTES {
            // The cause comes last, after whatever was quoted.
            let cut = message.floor_char_boundary(MESSAGE_BYTES / 2)
                ..message.floor_char_boundary(message.len() - MESSAGE_BYTES / 2);
            message.replace_range(cut, " ... ");
        }
        message
    }

    /// An object as kubectl names it.
    pub fn subject(&self, position: usize) -> String {
        let key = &self.tasks[position].key;
        let dot = if key.group.is_empty() { "" } else { "." };
        format!("{}{dot}{}/{}", key.kind.to_lowercase(), key.group, key.name)
    }

    pub fn at(&self, positions: &[usize]) -> Vec<&Task> {
        positions.iter().map(|&position| &self.tasks[position]).collect()
    }

    fn wait(&self, awaited: Awaited, positions: &[usize], at_most: Option<Duration>) -> Halt {
        Halt::waiting(results::waiting(awaited, &self.at(positions)), at_most)
    }

    pub fn failure(&mut self) -> Ending {
        self.store();
        let hint = self.dry_run_hint().map(|hint| format!(". {hint}")).unwrap_or_default();
        Ending::failed(results::failure(self.results.entries()) + &hint)
    }

    fn store(&mut self) {
        for (task, item) in self.tasks.iter().zip(&self.items) {
            self.results.store(task, &item.version, item.refused, &item.images());
        }
        if let Some(result) = &mut self.state.sync_result {
            result.resources = self.results.entries().to_vec();
        }
    }

    async fn save(&mut self, draft: &mut Draft) -> Result<(), Halt> {
        self.store();
        draft.status.operation_state = Some(self.state.clone());
        Ok(draft.save().await?)
    }
}

/// Whether a change to the object may take effect later without its health saying so, as with a quota, a policy or a
/// custom resource whose status still describes its former spec.
fn reacts_unseen(task: &Task) -> bool {
    let key = &task.key;
    let is_plain = matches!(key.group.as_str(), "" | "apps" | "batch" | "rbac.authorization.k8s.io") || key.is_crd();
    !is_plain || key.is("", "ResourceQuota") || key.is("", "LimitRange")
}

impl Memory {
    fn note_change(&mut self, task: &Task) {
        if task.changes && reacts_unseen(task) {
            self.stirred = Some(Instant::now());
        }
        if let Some(kind) = task.defines.as_ref().filter(|_| task.changes) {
            self.defined = Some(Instant::now());
            self.redefined.extend(task.live.as_ref().map(|_| kind.clone()));
        }
    }
}
