//! Which Application wants which object, so that one's prune or deletion leaves what another is about to take over.

use std::collections::hash_map::RandomState;
use std::collections::{BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use appset_sync::ResourceKey;
use parking_lot::Mutex;

use crate::api::ObjectName;

/// How long deletions wait for an Application that cannot be compared, say because its repository is silent.
const PATIENCE: Duration = Duration::from_secs(60);

/// The objects that each Application's last comparison wanted.
#[derive(Default)]
pub struct Claims {
    hasher: RandomState,
    state: Mutex<State>,
}

/// Objects are known by a hash of their cluster and key. A collision could only spare an object.
#[derive(Default)]
struct State {
    by_object: BTreeSet<(u64, Arc<ObjectName>)>,
    by_application: HashMap<Arc<ObjectName>, Vec<u64>>,
    /// Applications whose wishes have changed and are not known yet, by the server that they deploy to.
    unknown: HashMap<ObjectName, (String, Instant)>,
}

impl Claims {
    /// Another Application than `asker` that wants this object on the cluster at `server`.
    pub fn wanted_by_other(&self, server: &str, key: &ResourceKey, asker: &ObjectName) -> Option<ObjectName> {
        let object = self.hasher.hash_one((server, key));
        let state = self.state.lock();
        let claims = state.by_object.range((object, Arc::default())..).take_while(|(claimed, _)| *claimed == object);
        claims.map(|(_, claimant)| claimant.as_ref()).find(|claimant| *claimant != asker).cloned()
    }

    /// Whether the wishes of all the other Applications on a cluster are known, so that deleting there is safe.
    pub fn are_known(&self, server: &str, asker: &ObjectName) -> bool {
        let awaited = |(theirs, since): &(String, Instant)| theirs == server && since.elapsed() < PATIENCE;
        !self.state.lock().unknown.iter().any(|(name, entry)| name != asker && awaited(entry))
    }

    /// Notes that an Application is new, or that its spec or revision has changed.
    pub(super) fn expect(&self, application: &ObjectName, server: &str) {
        self.state.lock().unknown.insert(application.clone(), (server.to_owned(), Instant::now()));
    }

    /// Ends the wait for an Application, unless it changed again after the pass that `started` then.
    pub(super) fn settle(&self, application: &ObjectName, started: Instant) {
        let mut state = self.state.lock();
        if state.unknown.get(application).is_some_and(|(_, since)| *since <= started) {
            state.unknown.remove(application);
        }
    }

    /// Replaces what an Application wants.
    pub(super) fn set<'a>(&self, application: &ObjectName, server: &str, keys: impl Iterator<Item = &'a ResourceKey>) {
        let objects: Vec<_> = keys.map(|key| self.hasher.hash_one((server, key))).collect();
        let mut state = self.state.lock();
        if state.by_application.get(application) != Some(&objects) {
            state.withdraw(application);
            let application = Arc::new(application.clone());
            state.by_object.extend(objects.iter().map(|object| (*object, application.clone())));
            state.by_application.insert(application, objects);
        }
    }

    /// Notes that an Application wants nothing: it is going, gone or refused.
    pub(super) fn withdraw(&self, application: &ObjectName) {
        let mut state = self.state.lock();
        state.withdraw(application);
        state.unknown.remove(application);
    }
}

impl State {
    fn withdraw(&mut self, application: &ObjectName) {
        if let Some((application, objects)) = self.by_application.remove_entry(application) {
            for object in objects {
                self.by_object.remove(&(object, application.clone()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_wanted_by_another_only_on_its_cluster_and_until_that_one_withdraws() {
        let (claims, key) = (Claims::default(), ResourceKey::new("", "ConfigMap", "shop", "one"));
        let (old, new) = (ObjectName::new("argocd", "old"), ObjectName::new("argocd", "new"));
        claims.set(&old, "east", [&key].into_iter());
        assert_eq!(claims.wanted_by_other("east", &key, &old), None);
        claims.set(&new, "east", [&key].into_iter());
        assert_eq!(claims.wanted_by_other("east", &key, &old), Some(new.clone()));
        assert_eq!(claims.wanted_by_other("west", &key, &old), None);
        claims.withdraw(&new);
        assert_eq!(claims.wanted_by_other("east", &key, &old), None);
    }

    #[test]
    fn a_cluster_waits_for_a_pass_that_began_after_the_change() {
        let claims = Claims::default();
        let (old, new) = (ObjectName::new("argocd", "old"), ObjectName::new("argocd", "new"));
        let before = Instant::now() - Duration::from_millis(1);
        claims.expect(&new, "east");
        claims.settle(&new, before);
        assert!(!claims.are_known("east", &old) && claims.are_known("west", &old) && claims.are_known("east", &new));
        claims.settle(&new, Instant::now());
        assert!(claims.are_known("east", &old));
    }
}
