//! The objects of a store. A watch and our own writes both feed it, in either order, and it never goes back in time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::Change;
use crate::api::{ObjectName, RawObject};

/// How many deleted UIDs are remembered: far more than the requests that can be in flight.
const TOMBSTONES: usize = 4096;

#[derive(Default)]
pub(super) struct Index {
    pub(super) objects: BTreeMap<ObjectName, Arc<RawObject>>,
    pub(super) by_controller: HashMap<String, BTreeSet<ObjectName>>,
    /// So that a late answer or event cannot bring a deleted object back.
    deleted: HashSet<String>,
    deletion_order: VecDeque<String>,
}

impl Index {
    /// Takes in a state of an object, unless a later one is known.
    pub(super) fn put(&mut self, new: Arc<RawObject>) -> Option<Change> {
        let known = self.objects.get(&new.name);
        if self.deleted.contains(&new.uid) || known.is_some_and(|known| known.version >= new.version) {
            return None;
        }
        let old = self.take(&new.name);
        if let Some(controller) = &new.controller {
            self.by_controller.entry(controller.clone()).or_default().insert(new.name.clone());
        }
        self.objects.insert(new.name.clone(), new.clone());
        Some(Change { name: new.name.clone(), old, new: Some(new) })
    }

    /// Notes that the object with this UID is gone. A successor of the same name stays.
    pub(super) fn remove(&mut self, name: &ObjectName, uid: &str) -> Option<Change> {
        if self.deleted.insert(uid.to_owned()) {
            self.deletion_order.push_back(uid.to_owned());
        }
        if self.deletion_order.len() > TOMBSTONES
            && let Some(oldest) = self.deletion_order.pop_front()
        {
            self.deleted.remove(&oldest);
        }
        self.objects.get(name).filter(|known| known.uid == uid)?;
        Some(Change { name: name.clone(), old: self.take(name), new: None })
    }

    /// Drops what a list at `version` did not hold, except what we wrote after it.
    pub(super) fn keep_listed(&mut self, listed: &HashSet<ObjectName>, version: u64) -> Vec<Change> {
        let unlisted = self.objects.values().filter(|known| known.version <= version && !listed.contains(&known.name));
        let gone: Vec<_> = unlisted.cloned().collect();
        gone.iter().filter_map(|known| self.remove(&known.name, &known.uid)).collect()
    }

    /// Forgets everything, for a server whose versions went backwards because it was restored from a backup.
    pub(super) fn clear(&mut self) -> Vec<Change> {
        let objects = std::mem::take(self).objects;
        objects.into_iter().map(|(name, old)| Change { name, old: Some(old), new: None }).collect()
    }

    fn take(&mut self, name: &ObjectName) -> Option<Arc<RawObject>> {
        let old = self.objects.remove(name)?;
        if let Some(controller) = &old.controller
            && let Some(siblings) = self.by_controller.get_mut(controller)
        {
            siblings.remove(name);
            if siblings.is_empty() {
                self.by_controller.remove(controller);
            }
        }
        Some(old)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(name: &str, uid: &str, version: u64) -> Arc<RawObject> {
        let metadata = serde_json::json!({"name": name, "uid": uid, "resourceVersion": version.to_string()});
        Arc::new(RawObject::parse(&serde_json::json!({"metadata": metadata}).to_string()).unwrap())
    }

    fn versions(index: &Index) -> Vec<u64> {
        index.objects.values().map(|object| object.version).collect()
    }

    #[test]
    fn the_echo_of_a_write_and_events_from_before_it_change_nothing() {
        let mut index = Index::default();
        assert!(index.put(object("a", "1", 7)).is_some());
        assert!(index.put(object("a", "1", 6)).is_none() && index.put(object("a", "1", 7)).is_none());
        assert_eq!(versions(&index), [7]);
    }

    #[test]
    fn a_late_answer_does_not_revive_a_deleted_object_and_a_late_deletion_spares_its_successor() {
        let mut index = Index::default();
        let name = ObjectName::new("", "a");
        index.remove(&name, "1");
        assert!(index.put(object("a", "1", 7)).is_none());
        index.put(object("a", "2", 9));
        assert!(index.remove(&name, "1").is_none());
        assert_eq!(versions(&index), [9]);
    }

    #[test]
    fn a_list_drops_what_it_lacks_but_not_what_was_made_after_it() {
        let mut index = Index::default();
        for (name, version) in [("gone", 3), ("listed", 4), ("newer", 11)] {
            index.put(object(name, name, version));
        }
        index.keep_listed(&HashSet::from([ObjectName::new("", "listed")]), 10);
        assert_eq!(versions(&index), [4, 11]);
    }
}
