//! Parents and their children: who deployed whom, and the deletion guard over a parent's prune.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use appset_crds::{Application, ApplicationStatus, Metadata, ResourceStatus, ResultCode, names};
use appset_sync::{object, options};
use serde_json::Value;

use super::is_kept;
use crate::api::{self, ObjectName, RawObject};
use crate::cluster::Live;
use crate::guard::{self, Guard, Hold, InvalidLimit, Limit, Tally};
use crate::hub::Hub;
use crate::settings::Settings;

/// How long after a sync an Application that it made may still be on its way through the watch.
const WATCH_LAG: Duration = Duration::from_secs(10);
/// How long a watch that has gone silent may pass for working.
const WATCH_SILENCE: Duration = Duration::from_secs(120);

/// The Application whose mark an Application or a set carries.
pub(super) fn parent(hub: &Hub, settings: &Settings, child: &RawObject) -> Option<Arc<RawObject>> {
    hub.applications.get(&hub.application_of(&settings.tracking.owner(&child.value())?))
}

/// Whether a kind is that of Applications or of sets.
pub(super) fn is_child(group: &str, kind: &str) -> bool {
    group == names::GROUP && matches!(kind, "Application" | "ApplicationSet")
}

/// Whether a parent's sync makes an Application that has not arrived yet. It may succeed one that the sync has pruned.
pub(super) fn is_making_one(hub: &Hub, parent: &RawObject) -> bool {
    let state = parent.decode::<Application>().unwrap_or_default().status.operation_state;
    let is_recent = |ended: &str| api::age(ended).is_some_and(|age| age < WATCH_LAG);
    let results =
        state.filter(|state| state.finished_at.as_deref().is_none_or(is_recent)).and_then(|it| it.sync_result);
    results.into_iter().flat_map(|result| result.resources).any(|entry| {
        (&*entry.group, &*entry.kind) == (names::GROUP, "Application")
            && matches!(entry.status, None | Some(ResultCode::Synced))
            && hub.application_namespaces.contains(&entry.namespace)
            && hub.applications.get(&ObjectName::new(&entry.namespace, &entry.name)).is_none()
    })
}

/// Whether a new Application or set of the hub cluster is yet to reach the controller's own store.
pub(super) fn is_on_its_way(hub: &Hub, child: &Live) -> bool {
    let (store, namespaces) = match child.key.is_application() {
        true => (&hub.applications, &hub.application_namespaces),
        false => (&hub.sets, &hub.set_namespaces),
    };
    let age = || child.value()["metadata"]["creationTimestamp"].as_str().and_then(api::age);
    namespaces.contains(&child.key.namespace)
        && store.get(&ObjectName::new(&child.key.namespace, &child.key.name)).is_none()
        && age().is_none_or(|age| age < WATCH_SILENCE)
}

/// The Applications that a resource stands for: itself, or those of its set.
fn applications(hub: &Hub, resource: &ResourceStatus) -> Vec<Arc<RawObject>> {
    let name = || ObjectName::new(&resource.namespace, &resource.name);
    let mut found = match (resource.group.as_str(), resource.kind.as_str()) {
        (names::GROUP, "Application") => hub.applications.get(&name()).into_iter().collect(),
        (names::GROUP, "ApplicationSet") => {
            hub.sets.get(&name()).map(|set| hub.applications.owned_by(&set.uid)).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    found.retain(|application| !application.deleting);
    found
}

/// The Applications that go when a resource is deleted, unless its object is `spared`.
fn casualties(hub: &Hub, resource: &ResourceStatus, spared: impl Fn(&Value) -> bool) -> Vec<Arc<RawObject>> {
    if !is_child(&resource.group, &resource.kind) {
        return Vec::new();
    }
    let is_set = resource.kind == "ApplicationSet";
    let store = if is_set { &hub.sets } else { &hub.applications };
    let object = store.get(&ObjectName::new(&resource.namespace, &resource.name));
    let mut found = applications(hub, resource);
    if object.is_some_and(|object| spared(&object.value())) {
        found.clear();
    }
    // A set whose policy deletes nothing gives its Applications a second owner, so that they outlive it.
    let is_anchored = |app: &RawObject| {
        app.json().contains(r#""kind":"Namespace""#)
            && object::items(&app.value()["metadata"]["ownerReferences"]).len() > 1
    };
    found.retain(|app| !(is_set && is_anchored(app)));
    found
}

/// These Applications and, to any depth, those that their cascades would delete.
fn with_descendants(hub: &Hub, settings: &Settings, mut unvisited: Vec<Arc<RawObject>>) -> Vec<Arc<RawObject>> {
    let mut found = BTreeMap::new();
    while let Some(next) = unvisited.pop() {
        let is_parent =
            next.json().contains(names::RESOURCES_FINALIZER) && next.json().contains(r#""group":"argoproj.io""#);
        if found.insert(next.name.clone(), next.clone()).is_none() && is_parent {
            let Application { spec, status, .. } = next.decode().unwrap_or_default();
            // A status also lists what the Application only wants, and a tenant can want anything.
            let is_its =
                |live: &Value| settings.tracking.owner(live).is_some_and(|it| hub.application_of(&it) == next.name);
            let spared = |live: &Value| !is_its(live) || is_kept(live, spec.sync_options());
            unvisited.extend(status.resources.iter().flat_map(|resource| casualties(hub, resource, spared)));
        }
    }
    found.into_values().collect()
}

fn pruned(hub: &Hub, parent: &Application, resources: &[ResourceStatus]) -> Vec<Arc<RawObject>> {
    let pruned = resources.iter().filter(|resource| resource.requires_pruning);
    let spared = |live: &Value| options::effective(live, parent.spec.sync_options(), "Prune") == Some("false");
    pruned.flat_map(|resource| casualties(hub, resource, spared)).collect()
}

/// The Applications that a prune of a parent's `resources` would delete, each under the name that a hold gives it.
pub fn doomed(
    hub: &Hub,
    settings: &Settings,
    parent: &Application,
    resources: &[ResourceStatus],
) -> Vec<(String, Arc<RawObject>)> {
    let home = &parent.metadata.namespace;
    let shown = |name: &ObjectName| if name.namespace == *home { name.name.clone() } else { name.to_string() };
    let doomed = with_descendants(hub, settings, pruned(hub, parent, resources));
    let mut doomed: Vec<_> = doomed.into_iter().map(|app| (shown(&app.name), app)).collect();
    doomed.sort_by(|a, b| a.0.cmp(&b.0));
    doomed
}

/// Whether a parent's automatic prune of `resources` must wait for approval. `status` is the parent's.
pub fn hold(
    hub: &Hub,
    settings: &Settings,
    parent: &Application,
    status: &ApplicationStatus,
    resources: &[ResourceStatus],
    default: Limit,
) -> Result<Option<Hold>, InvalidLimit> {
    let doomed = doomed(hub, settings, parent, resources);
    if doomed.is_empty() {
        return Ok(None);
    }
    let guard = Guard::new(&parent.metadata.annotations, default)?;
    let children: Vec<_> = resources.iter().flat_map(|resource| applications(hub, resource)).collect();
    let direct = Tally { doomed: pruned(hub, parent, resources).len(), total: children.len() };
    let present =
        guard.total(direct, Tally { doomed: doomed.len(), total: with_descendants(hub, settings, children).len() });
    // The successors that a rename creates during a hold must not dilute it.
    let total = stored_hold(status).and_then(guard::total_in).map_or(present, |total| total.min(present));
    let doomed = doomed.iter().map(|(name, app)| (name.as_str(), app.uid.as_str()));
    Ok(guard.check(doomed, total))
}

/// The message of the hold that a parent's status reports.
pub(super) fn stored_hold(status: &ApplicationStatus) -> Option<&str> {
    Some(&status.conditions.iter().find(|condition| condition.r#type == guard::DELETIONS_HELD)?.message)
}

/// Whether the deletion of this Application awaits approval, on its set or on a parent.
pub(super) fn is_held(hub: &Hub, settings: &Settings, object: &RawObject, metadata: &Metadata) -> bool {
    let set = metadata.controller().and_then(|owner| hub.sets.get(&ObjectName::new(&metadata.namespace, &owner.name)));
    let held_by_parent = |child: &RawObject| {
        let parent = parent(hub, settings, child);
        let Some(parent) = parent.filter(|parent| parent.json().contains(guard::DELETIONS_HELD)) else { return false };
        let parent = parent.decode::<Application>().unwrap_or_default();
        stored_hold(&parent.status).is_some()
            && doomed(hub, settings, &parent, &parent.status.resources)
                .iter()
                .any(|(_, doomed)| doomed.uid == object.uid)
    };
    metadata.annotations.contains_key(names::DELETION_HELD) || held_by_parent(set.as_deref().unwrap_or(object))
}
