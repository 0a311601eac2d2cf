//! Finding an Application's objects in the live index, within what its project allows.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use appset_crds::ApplicationCondition;
use appset_sync::ResourceKey;
use appset_sync::tracking::Method;

use super::{Error, Resource, Target};
use crate::cluster::{Gvk, Live};

fn is_visible(target: &Target, key: &ResourceKey) -> bool {
    !target.settings.excludes(&key.group, &key.kind, &target.cluster.server)
        && target.project.permit_resource(key, !key.namespace.is_empty(), &target.cluster).is_ok()
}

/// Watches the kinds that are wanted, and those that may still have objects to prune: the ones in
/// the status, in the last sync's result, and in the index.
pub(super) async fn watch<'a>(target: &Target, wanted: impl Iterator<Item = &'a Resource>) -> Result<(), Error> {
    let mut kinds = BTreeMap::new();
    let mut add = |key: &ResourceKey, version: &str, known_visible: bool| {
        let kind = (key.group.clone(), key.kind.clone());
        if !kinds.contains_key(&kind) && (known_visible || is_visible(target, key)) {
            kinds.insert(kind, version.to_owned());
        }
    };
    wanted.for_each(|resource| add(&resource.key, &resource.version, true));
    let status = &target.app.status;
    for entry in &status.resources {
        add(&ResourceKey::new(&entry.group, &entry.kind, &entry.namespace, &entry.name), &entry.version, false);
    }
    for entry in status.operation_state.iter().flat_map(|state| &state.sync_result).flat_map(|result| &result.resources)
    {
        add(&ResourceKey::new(&entry.group, &entry.kind, &entry.namespace, &entry.name), &entry.version, false);
    }
    // A failure here is the watch's too, and is reported from there.
    for live in target.cluster.tracked_by(&target.instance).unwrap_or_default() {
        add(&live.key, &live.version, false);
    }
    let kinds: Vec<_> = kinds.into_iter().map(|((group, kind), version)| Gvk { group, version, kind }).collect();
    Ok(target.cluster.watch(&target.instance, &kinds).await?)
}

/// The live object of a wanted resource, at its manifest's version if that is served.
pub(super) async fn find(target: &Target, resource: &Resource) -> Result<Option<Arc<Live>>, Error> {
    let (cluster, key) = (&target.cluster, &resource.key);
    if resource.namespaced && key.namespace.is_empty() {
        return Ok(None);
    }
    let served = cluster.kind(&key.group, &resource.version, &key.kind).await?.is_some();
    Ok(cluster.get(&target.instance, key, if served { &resource.version } else { "" }).await?)
}

/// The Application's objects in the index.
pub(super) fn owned(target: &Target) -> Result<Vec<Arc<Live>>, Error> {
    let mut objects = target.cluster.tracked_by(&target.instance)?;
    objects.retain(|live| is_visible(target, &live.key));
    if target.settings.tracking.method == Method::Label {
        let parents: HashSet<_> = objects.iter().map(|live| live.key.clone()).collect();
        objects.retain(|live| !implied_parents(&live.key).any(|parent| parents.contains(&parent)));
    }
    objects.sort_by(|a, b| a.key.cmp(&b.key));
    Ok(objects)
}

/// What may have made an object and passed its labels on without leaving an owner reference: a
/// Service its Endpoints, or a StatefulSet its claim `TEMPLATE-SET-ORDINAL`.
fn implied_parents(key: &ResourceKey) -> impl Iterator<Item = ResourceKey> {
    let service = key.is("", "Endpoints").then(|| ResourceKey::new("", "Service", &key.namespace, &key.name));
    let is_claim = |(_, ordinal): &(&str, &str)| key.is("", "PersistentVolumeClaim") && ordinal.parse::<u32>().is_ok();
    let stem = key.name.rsplit_once('-').filter(is_claim).map_or("", |(stem, _)| stem);
    let sets =
        stem.match_indices('-').map(|(at, _)| ResourceKey::new("apps", "StatefulSet", &key.namespace, &stem[at + 1..]));
    service.into_iter().chain(sets)
}

/// The Application's live objects that its project allows it to touch, found without rendering.
pub async fn tracked(target: &Target) -> Result<Vec<Arc<Live>>, Error> {
    watch(target, std::iter::empty()).await?;
    owned(target)
}

/// Counts the objects in the destination namespace that belong to nothing, if the project asks for that.
pub(super) async fn orphan_warning(
    target: &Target,
    resources: &[Resource],
) -> Result<Option<ApplicationCondition>, Error> {
    if !target.project.warns_of_orphans() {
        return Ok(None);
    }
    target.cluster.watch_everything(&target.instance, &target.settings).await?;
    let wanted: HashSet<_> = resources.iter().map(|resource| &resource.key).collect();
    let mut orphans = target.cluster.untracked_in(&target.instance, &target.app.spec.destination.namespace);
    orphans.retain(|key| !wanted.contains(key) && target.project.counts_as_orphan(key));
    let message = format!("Application has {} orphaned resources", orphans.len());
    Ok((!orphans.is_empty())
        .then(|| ApplicationCondition::new(ApplicationCondition::ORPHANED_RESOURCE_WARNING, message)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_may_be_a_stateful_sets_and_endpoints_their_services() {
        let parents = |kind, name| {
            let key = ResourceKey::new("", kind, "shop", name);
            implied_parents(&key).map(|parent| parent.to_string()).collect::<Vec<_>>()
        };
        assert_eq!(
            parents("PersistentVolumeClaim", "data-my-db-0"),
            ["apps/StatefulSet/shop/my-db", "apps/StatefulSet/shop/db"]
        );
        assert_eq!(parents("Endpoints", "web"), ["/Service/shop/web"]);
        assert_eq!(
            (parents("PersistentVolumeClaim", "data-db-old").len(), parents("Secret", "data-db-0").len()),
            (0, 0)
        );
    }
}
