//! The parts of a status that describe a comparison.

use appset_crds::{
    ApplicationSpec, ApplicationStatus, ComparedTo, HealthStatusCode, ResourceStatus, SyncStatus, SyncStatusCode,
};
use appset_sync::ResourceKey;

use crate::api;
use crate::source::{Rendered, Revision};

/// The revision of each source that was compared.
pub fn revisions(sync: &SyncStatus) -> Vec<&str> {
    if sync.revisions.is_empty() { vec![&sync.revision] } else { sync.revisions.iter().map(String::as_str).collect() }
}

/// Whether a comparison was made for the sources and the destination that the spec has now.
pub fn describes(sync: &SyncStatus, spec: &ApplicationSpec) -> bool {
    let compared = &sync.compared_to;
    let sources = if spec.has_multiple_sources() { &compared.sources } else { std::slice::from_ref(&compared.source) };
    *sources == *spec.effective_sources()
        && compared.destination == spec.destination
        && compared.ignore_differences == spec.ignore_differences
}

pub(super) fn key(resource: &ResourceStatus) -> ResourceKey {
    ResourceKey::new(&resource.group, &resource.kind, &resource.namespace, &resource.name)
}

pub(super) fn set_sync(status: &mut ApplicationStatus, spec: &ApplicationSpec, code: SyncStatusCode, at: &[Revision]) {
    let mut revisions = at.iter().map(Revision::to_string);
    let compared_to = ComparedTo {
        destination: spec.destination.clone(),
        ignore_differences: spec.ignore_differences.clone(),
        ..Default::default()
    };
    status.sync = SyncStatus { status: code, compared_to, ..Default::default() };
    if spec.has_multiple_sources() {
        status.sync.compared_to.sources.clone_from(&spec.sources);
        status.sync.revisions = revisions.collect();
    } else {
        status.sync.compared_to.source = spec.effective_sources().first().cloned().unwrap_or_default();
        status.sync.revision = revisions.next().unwrap_or_default();
    }
}

pub(super) fn set_health(status: &mut ApplicationStatus, code: HealthStatusCode) {
    if status.health.status != code || status.health.last_transition_time.is_none() {
        status.health.status = code;
        status.health.last_transition_time = Some(api::now());
    }
}

pub(super) fn set_source_types(status: &mut ApplicationStatus, spec: &ApplicationSpec, rendered: &Rendered) {
    let mut types = rendered.types.iter().map(|tool| tool.as_str().to_owned());
    (status.source_type, status.source_types) = if spec.has_multiple_sources() {
        (String::new(), types.collect())
    } else {
        (types.next().unwrap_or_default(), Vec::new())
    };
}

/// Keeps the resources listed, because the list says which kinds to look at, but claims nothing about them.
pub(super) fn doubt(resources: &mut [ResourceStatus]) {
    for resource in resources.iter_mut().filter(|resource| !resource.hook) {
        (resource.status, resource.requires_pruning) = (Some(SyncStatusCode::Unknown), false);
    }
}
