//! The end of a set, and of Applications whose cluster is gone.

use std::sync::Arc;
use std::time::Duration;

use appset_crds::{Application, names};
use appset_sync::object::{self, items};
use serde_json::{Value, json};

use super::plan::next_to_delete;
use super::status::{Failure, Reason};
use super::worker::Worker;
use super::writes::{Outcome, edit};
use super::{Policy, Rules, update};
use crate::api::{self, ApiError, RawObject};
use crate::hub::Store;

/// How long an application controller gets to finish a deletion on a cluster that is gone.
const GRACE: Duration = Duration::from_secs(5);

/// Edits one list in an object's metadata.
async fn edit_list(
    store: &Store,
    object: &RawObject,
    list: &str,
    change: impl FnOnce(&mut Vec<Value>),
) -> Result<Arc<RawObject>, ApiError> {
    let mut entries = items(&object.value()["metadata"][list]).to_vec();
    change(&mut entries);
    edit(store, object, &json!({"metadata": {}}), &json!({"metadata": {list: entries}})).await
}

fn without_finalizer(finalizers: &mut Vec<Value>) {
    finalizers.retain(|finalizer| finalizer != names::RESOURCES_FINALIZER);
}

impl Worker {
    fn has_finalizer(&self, name: &str) -> bool {
        self.set.metadata.finalizers.iter().any(|finalizer| finalizer == name)
    }

    /// Argo CD's finalizer, so that its controller can finish the job after a return to it.
    pub(super) async fn add_finalizer(&self, outcome: &mut Outcome) {
        if !self.has_finalizer(names::RESOURCES_FINALIZER) {
            let add = |finalizers: &mut Vec<Value>| finalizers.push(names::RESOURCES_FINALIZER.into());
            let result = edit_list(&self.controller.context.hub.sets, &self.raw, "finalizers", add).await;
            outcome.note(Reason::Update, "add a finalizer to ApplicationSet", &self.raw.name.name, result);
        }
    }

    /// Lets go of the Applications or deletes them in order, and then of the set. The garbage collector does the rest.
    pub(super) async fn tear_down(&mut self) -> Vec<Failure> {
        let options = &self.controller.options;
        if options.dry_run || !self.has_finalizer(names::RESOURCES_FINALIZER) {
            return Vec::new();
        }
        // A policy that cannot be read may well have been meant to keep them.
        let keep = !Policy::of(&self.set, options).is_ok_and(Policy::deletes) || self.has_finalizer("orphan");
        let ordered = Rules::new(&self.set, options).ok().filter(Rules::needs_finalizer);
        let mut outcome = Outcome::default();
        if keep {
            self.release(&mut outcome).await;
        } else if let Some(rules) = ordered {
            self.look(&[]);
            self.delete(&next_to_delete(self.owned(), &rules), &mut outcome).await;
            self.unblock_deletions(&mut outcome).await;
            outcome.outdated |= !self.children.is_empty();
        }
        if outcome.failures.is_empty() && !outcome.outdated {
            let result = edit_list(&self.controller.context.hub.sets, &self.raw, "finalizers", without_finalizer).await;
            outcome.note(Reason::Delete, "remove the finalizer of ApplicationSet", &self.raw.name.name, result);
        }
        if outcome.outdated {
            self.wake_in(Duration::from_secs(1));
        }
        outcome.failures.iter().take(1).for_each(|failure| self.warn("DeleteApplicationError", &failure.message));
        outcome.failures
    }

    async fn release(&self, outcome: &mut Outcome) {
        let store = self.applications();
        // In a foreground deletion the garbage collector may already have taken the set's reference off, leaving the anchor.
        let anchored = self
            .children
            .values()
            .filter_map(|child| store.get(&child.raw.name))
            .filter(|raw| raw.controller.is_none());
        let anchored = anchored
            .filter(|raw| items(&raw.value()["metadata"]["ownerReferences"]).iter().any(update::is_placed_by_a_set));
        let releases = store.owned_by(&self.raw.uid).into_iter().chain(anchored).map(|raw| async move {
            let disown = |owners: &mut Vec<Value>| owners.retain(|owner| !update::is_placed_by_a_set(owner));
            (edit_list(store, &raw, "ownerReferences", disown).await, raw)
        });
        for (result, raw) in self.concurrently(releases.collect()).await {
            outcome.note(Reason::Update, "release Application", &raw.name.name, result);
        }
    }

    /// Argo CD's application controller never ends a cascade on a cluster that is gone, and leaves that to the set.
    pub(super) async fn unblock_deletions(&mut self, outcome: &mut Outcome) {
        let (context, mut waiting) = (&self.controller.context, false);
        for child in self.owned().into_iter().filter(|child| child.raw.deleting) {
            let value = child.raw.value();
            let Application { metadata, spec, .. } = child.raw.decode().unwrap_or_default();
            let gone = context.clusters.resolve(&spec.destination).is_err_and(|error| error.is_unregistered());
            if !gone || !object::has_finalizer(&value, names::RESOURCES_FINALIZER) {
                continue;
            }
            if metadata.deletion_timestamp.as_deref().and_then(api::age) < Some(GRACE) {
                waiting = true;
                continue;
            }
            let result = edit_list(self.applications(), &child.raw, "finalizers", without_finalizer).await;
            if outcome.note(Reason::Delete, "remove the finalizer of Application", child.name(), result).is_some() {
                self.warn(
                    "ResourcesLeft",
                    &format!("the cluster of Application {:?} is gone, so its resources stay", child.name()),
                );
            }
        }
        if waiting {
            self.wake_in(GRACE);
        }
    }
}
