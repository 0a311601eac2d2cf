//! What must happen for the cluster to hold exactly the Applications that a set generates. No I/O.

mod deletions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use appset_crds::ApplicationSetStatus;
use bytes::Bytes;
use serde_json::Value;

pub(super) use deletions::next_to_delete;

use super::render::Generated;
use super::{Child, Children, Rules, Wanted, status, update};
use crate::guard::{self, Hold};

/// The result of rendering a set, ready to be planned again and again.
#[derive(Default)]
pub struct Rows {
    /// The Applications of the rows that rendered.
    pub wanted: Vec<Arc<Wanted>>,
    /// Whether every generator and row worked, so that what is absent is really unwanted.
    pub complete: bool,
    /// Whether the deletion guard applies. Pull requests close in droves, so their sets are exempt.
    pub guarded: bool,
}

impl Rows {
    /// Takes the Applications out of `generated`.
    pub fn take(generated: &mut Generated, rules: &Rules) -> Self {
        let wanted = generated.applications.drain(..).map(|desired| Arc::new(Wanted::new(desired, rules))).collect();
        Self { wanted, complete: generated.errors.is_empty(), guarded: !generated.reads.pull_requests }
    }
}

/// The creation or update of one Application.
pub struct Write {
    /// What was generated.
    pub wanted: Arc<Wanted>,
    /// What is there now; `None` for a creation.
    pub before: Option<Arc<Child>>,
    after: Bytes,
}

impl Write {
    /// The whole object to create, or the [`managed`](update::managed) parts after an update.
    pub fn after(&self) -> Value {
        serde_json::from_slice(&self.after).unwrap_or_default()
    }
}

/// The work of one pass, to be done in the order of its fields.
#[derive(Default)]
pub struct Plan {
    /// Applications whose hold begins, with the size of the set, or ends. They stop syncing before a successor exists.
    pub(super) marks: Vec<(Arc<Child>, Option<usize>)>,
    /// Creations and updates.
    pub writes: Vec<Write>,
    /// Every Application that is to be deleted, in this pass or in its turn.
    pub leaving: Vec<Arc<Child>>,
    /// Those whose turn it is. They go only if all the rest succeeded.
    pub deletes: Vec<Arc<Child>>,
    /// Deletions that wait for approval.
    pub hold: Option<Hold>,
    /// The hold that will follow once an error or a pause has ended, if successors could otherwise dilute it.
    pub(super) pending: Option<Hold>,
    /// Applications that would be updated or deleted if they were not paused.
    pub withheld: BTreeSet<String>,
    /// Each Application that is refused, with the reason.
    pub refused: Vec<(String, String)>,
}

impl Plan {
    /// One sentence for each refused Application.
    pub fn errors(&self) -> impl Iterator<Item = String> {
        self.refused.iter().map(|(name, reason)| format!("Application {name:?}: {reason}"))
    }
}

/// What passes over one set have learnt. Losing it costs time, or asks for an approval again.
#[derive(Default)]
pub struct Memory {
    compared: HashMap<String, Comparison>,
    /// How many Applications the set had when some first stopped being generated.
    size: Option<usize>,
    /// The UIDs that the guard has let go, for deletions that take several passes.
    released: HashSet<String>,
}

/// Two versions that were compared, and need no write now.
struct Comparison {
    wanted: u64,
    spec: u64,
    metadata: u64,
    withheld: bool,
    dropped: Vec<String>,
}

impl Comparison {
    fn new(wanted: &Wanted, child: &Child, withheld: bool, dropped: Vec<String>) -> Self {
        Self { wanted: wanted.hash, spec: child.spec_hash, metadata: child.metadata_hash, withheld, dropped }
    }
}

impl Memory {
    /// What a set's stored status still knows.
    pub fn recall(stored: &ApplicationSetStatus) -> Self {
        Self { size: status::pending_deletions(stored).and_then(guard::total_in), ..Self::default() }
    }

    /// Takes the server's answer to a write as the best that can be had, so that a dropped field starts no loop.
    pub(super) fn wrote(&mut self, wanted: &Wanted, stored: &Child, dropped: Vec<String>) {
        self.compared.insert(wanted.name.clone(), Comparison::new(wanted, stored, false, dropped));
    }

    /// For when the rules changed, or a refresh was asked for.
    pub(super) fn compare_again(&mut self) {
        self.compared.clear();
    }

    /// The fields that the server has not kept.
    pub(super) fn dropped(&self) -> BTreeSet<&str> {
        self.compared.values().flat_map(|comparison| &comparison.dropped).map(String::as_str).collect()
    }
}

/// Plans one pass. `check` says why an Application's project or destination does not exist.
pub fn plan(
    rules: &Rules,
    rows: &Rows,
    children: &Children,
    mut check: impl FnMut(&Wanted) -> Result<(), String>,
    memory: &mut Memory,
) -> Plan {
    let mut plan = Plan::default();
    let mut rows_by_name: HashMap<&str, usize> = HashMap::with_capacity(rows.wanted.len());
    for wanted in &rows.wanted {
        *rows_by_name.entry(&wanted.name).or_default() += 1;
    }
    if rows.complete {
        memory.compared.retain(|name, _| rows_by_name.contains_key(name.as_str()));
    }
    for wanted in &rows.wanted {
        let outcome = match &wanted.defect {
            Some(defect) => Err(defect.clone()),
            None if rows_by_name.get(wanted.name.as_str()) > Some(&1) => {
                let set = &rules.owner.name;
                Err(format!("ApplicationSet {set} contains applications with duplicate name: {}", wanted.name))
            }
            None => check(wanted).and_then(|()| plan.bring_about(wanted, children.get(&wanted.name), rules, memory)),
        };
        plan.refused.extend(outcome.err().map(|reason| (wanted.name.clone(), reason)));
    }
    plan.refused.sort();
    plan.refused.dedup();
    plan.remove_unwanted(rules, rows, children, |name| rows_by_name.contains_key(name), memory);
    plan
}

impl Plan {
    fn bring_about(
        &mut self,
        wanted: &Arc<Wanted>,
        child: Option<&Arc<Child>>,
        rules: &Rules,
        memory: &mut Memory,
    ) -> Result<(), String> {
        let write =
            |after: Value| Write { wanted: wanted.clone(), before: child.cloned(), after: after.to_string().into() };
        let Some(child) = child else {
            self.writes.push(write(update::created(wanted, rules)));
            return Ok(());
        };
        // An owner of our own kind and name but another UID is gone: the set was made again, or restored.
        let foreign = |(kind, name): &&(String, String)| (kind, name) != (&rules.owner.kind, &rules.owner.name);
        if let Some((kind, name)) = child.controller.as_ref().filter(foreign) {
            return Err(format!("it is already owned by another {kind} controller {name}"));
        }
        if child.raw.deleting {
            return Ok(());
        }
        let known = memory.compared.get(&wanted.name);
        let known = known.filter(|known| (known.wanted, known.spec) == (wanted.hash, child.spec_hash));
        if let Some(known) = known.filter(|known| known.metadata == child.metadata_hash) {
            self.withheld.extend(known.withheld.then(|| wanted.name.clone()));
            return Ok(());
        }
        let live = child.raw.value();
        let after = match rules.policy.updates() || !child.belongs_to(rules) {
            true => update::updated(&live, wanted, rules, known.is_some_and(|known| !known.withheld))?,
            false => update::kept(&live, rules),
        };
        match after {
            Some(after) if !rules.paused && !child.paused => self.writes.push(write(after)),
            after => {
                let dropped = known.map(|known| known.dropped.clone()).unwrap_or_default();
                memory.compared.insert(wanted.name.clone(), Comparison::new(wanted, child, after.is_some(), dropped));
                self.withheld.extend(after.map(|_| wanted.name.clone()));
            }
        }
        Ok(())
    }
}
