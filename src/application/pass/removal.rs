//! The pass over an Application that is being deleted: what must come first, then the cascade.

use std::sync::Arc;
use std::time::{Duration, Instant};

use appset_crds::{Application, SyncStatusCode};
use jiff::SignedDuration;

use super::{Pass, RECHECK};
use crate::api::{self, ObjectName, RawObject};
use crate::application::controller::Controller;
use crate::application::operation::Progress;
use crate::application::{SaveError, WAITING_FOR_DEPENDENCIES, children, deletion};
use crate::guard;

/// One change deletes and creates Applications one by one. This is the time for the rest of it to arrive.
const REST_OF_THE_CHANGE: Duration = Duration::from_secs(3);
/// How long a parent may take over the wave in which it has pruned a child.
const SLOW_PARENT: Duration = Duration::from_secs(180);
/// An Application that was created this close to another's deletion may be that one under a new name.
const SAME_CHANGE: SignedDuration = SignedDuration::from_secs(30);
const SUCCESSOR_RECHECK: Duration = Duration::from_secs(3);

impl Pass<'_> {
    pub(super) async fn remove(&mut self, object: Arc<RawObject>, app: Application) -> Result<(), SaveError> {
        let controller = self.controller;
        let mut draft = self.draft(object.clone(), &app);
        controller.claims.withdraw(&object.name);

        // Asked first: a successor's first pass that ended between the two questions would be missed by both.
        let rest = self.rest_of_the_change(&object);
        let obstacle = self.dependents_going_first(&object.name).or_else(|| self.unknown_successor(&object, &app));
        let blocked = obstacle.is_some();
        draft.set_condition(WAITING_FOR_DEPENDENCIES, obstacle);
        if let Some(delay) = rest {
            self.again_in(delay);
        } else if !blocked {
            let cascade = deletion::finalize(&controller.context, &app, &mut draft, &controller.claims);
            if let Progress::Waiting(Some(delay)) = cascade.await? {
                self.again_in(delay);
            }
        }
        self.finish(&app, draft).await
    }

    /// How long to wait until it is known what else the change that deleted this Application does.
    fn rest_of_the_change(&mut self, object: &RawObject) -> Option<Duration> {
        let Controller { context, claims, dependencies, .. } = self.controller;
        // A parent prunes a renamed child before it creates the successor.
        let parent = children::parent(&context.hub, &context.settings.current(), object).filter(|it| !it.deleting);
        let has_relatives = parent.is_some() || dependencies.lock().needed_by(&object.name).next().is_some();
        // Not by its deletionTimestamp, which is in whole seconds of another clock.
        let age = self.memo.deleting_since.get_or_insert_with(Instant::now).elapsed();
        if has_relatives && age < REST_OF_THE_CHANGE {
            return Some(REST_OF_THE_CHANGE - age);
        }
        if age < SLOW_PARENT && parent.is_some_and(|parent| children::is_making_one(&context.hub, &parent)) {
            return Some(SUCCESSOR_RECHECK);
        }
        self.memo.server.as_ref().filter(|server| !claims.are_known(server, &object.name)).map(|_| RECHECK)
    }

    fn dependents_going_first(&self, name: &ObjectName) -> Option<String> {
        let (applications, graph) = (&self.controller.context.hub.applications, self.controller.dependencies.lock());
        let is_deleting = |other: &&_| applications.get(other).is_some_and(|other| other.deleting);
        // In a cycle nobody can go first.
        let first = graph.needed_by(name).filter(is_deleting).filter(|other| graph.chain(name, other).is_none());
        let first: Vec<_> = first.map(ToString::to_string).collect();
        (!first.is_empty())
            .then(|| format!("waiting for the deletion of its dependents: {}", guard::some_of(&first, 20, ", ")))
    }

    /// A rename must not cost the workload just because the successor cannot be rendered yet.
    fn unknown_successor(&mut self, object: &RawObject, app: &Application) -> Option<String> {
        let context = &self.controller.context;
        let tracking = &context.settings.current().tracking;
        let maker = |object: &RawObject| object.controller.clone().or_else(|| tracking.owner(&object.value()));
        let creation = |app: &Application| app.metadata.creation_timestamp.as_deref().and_then(api::time);
        let (made_by, deleted) = (maker(object)?, api::time(app.metadata.deletion_timestamp.as_deref()?)?);
        let may_succeed = |other: &Arc<RawObject>| {
            let theirs: Application = other.decode().unwrap_or_default();
            let created = creation(&theirs);
            !other.deleting
                && theirs.status.sync.status == SyncStatusCode::Unknown
                && theirs.status.resources.is_empty()
                && theirs.spec.destination.namespace == app.spec.destination.namespace
                && created > creation(app)
                && created.is_some_and(|created| created.duration_since(deleted).abs() <= SAME_CHANGE)
                && maker(other).as_ref() == Some(&made_by)
        };
        let failing =
            self.controller.failing_on(self.memo.server.as_ref().filter(|_| !app.status.resources.is_empty())?);
        let successor = failing.iter().filter_map(|name| context.hub.applications.get(name)).find(may_succeed)?;
        self.again_in(SUCCESSOR_RECHECK);
        Some(format!(
            "waiting for {}, which came with the same change and may want these objects, to be compared or deleted",
            successor.name
        ))
    }
}
