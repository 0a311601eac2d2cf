//! The part of a plan that deletes, and everything that stops it.

use std::sync::Arc;

use super::{Memory, Plan, Rows};
use crate::applicationset::{Child, Children, Rules};

impl Plan {
    pub(super) fn remove_unwanted(
        &mut self,
        rules: &Rules,
        rows: &Rows,
        children: &Children,
        is_wanted: impl Fn(&str) -> bool,
        memory: &mut Memory,
    ) {
        let owned = || children.values().filter(|child| child.belongs_to(rules));
        let unwanted: Vec<_> = owned().filter(|child| !is_wanted(child.name())).collect();
        let (paused, doomed): (Vec<&Arc<Child>>, Vec<_>) =
            unwanted.iter().filter(|child| !child.raw.deleting).partition(|child| child.paused || rules.paused);
        if doomed.is_empty() && paused.is_empty() {
            memory.size = None;
            memory.released.clear();
            return;
        }
        // Successors made since then must not dilute the share, so the size is remembered, and stored in the marks
        // of a hold or, until there can be one, in the status.
        let present = owned().filter(|child| !child.raw.deleting).count();
        let before = *memory.size.get_or_insert(present);
        let size = doomed.iter().filter_map(|child| child.held).fold(before, usize::min);
        let grows = size < present || self.writes.iter().any(|write| write.before.is_none());
        if grows && rows.guarded && rules.policy.deletes() && doomed.iter().all(|child| child.held.is_none()) {
            let waiting = doomed.iter().chain(&paused).filter(|child| !memory.released.contains(&child.raw.uid));
            self.pending = rules.guard.check(waiting.map(|child| (child.name(), child.raw.uid.as_str())), size);
        }
        if !rows.complete || !self.refused.is_empty() {
            return;
        }
        if !rules.policy.deletes() {
            self.marks
                .extend(doomed.into_iter().filter(|child| child.held.is_some()).map(|child| (child.clone(), None)));
            return;
        }
        self.withheld.extend(paused.iter().map(|child| child.name().to_owned()));

        let (released, asking): (Vec<&Arc<Child>>, Vec<_>) =
            doomed.iter().partition(|child| memory.released.contains(&child.raw.uid));
        memory.released = released.iter().map(|child| child.raw.uid.clone()).collect();
        let list = asking.iter().map(|child| (child.name(), child.raw.uid.as_str()));
        self.hold = rules.guard.check(list, size).filter(|_| rows.guarded);
        if self.hold.is_some() {
            self.pending = None;
            let unmarked = asking.iter().filter(|child| child.held.is_none());
            self.marks.extend(unmarked.map(|&child| (child.clone(), Some(size))));
        } else {
            memory.released.extend(asking.iter().map(|child| child.raw.uid.clone()));
            memory.size = self.pending.as_ref().map(|_| size);
        }
        let leaving =
            unwanted.into_iter().filter(|child| child.raw.deleting || memory.released.contains(&child.raw.uid));
        self.deletes = next_to_delete(leaving.clone().collect(), rules);
        self.leaving = leaving.filter(|child| !child.raw.deleting).cloned().collect();
    }
}

/// Those of `leaving` to delete now: all, or under `deletionOrder: Reverse` the last step that still has any.
pub(in crate::applicationset) fn next_to_delete(leaving: Vec<&Arc<Child>>, rules: &Rules) -> Vec<Arc<Child>> {
    let order = rules.strategy.as_ref().filter(|strategy| strategy.reverse_deletion);
    let rank = |child: &Child| order.and_then(|order| order.step_of(&child.observed().labels)).unwrap_or(usize::MAX);
    let last = leaving.iter().map(|child| rank(child)).max();
    leaving.into_iter().filter(|child| Some(rank(child)) == last && !child.raw.deleting).cloned().collect()
}
