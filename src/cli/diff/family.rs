//! Who deploys or generates whom in the base checkout, and so who goes with whom.

use std::collections::BTreeSet;

use serde_json::Value;

use super::removal::Removal;
use super::report::{Action, Report};
use super::set::takes_applications_along;
use crate::api::ObjectName;
use crate::applicationset::Options;
use crate::cli::render::expand::{Node, Tree, children, name_of};
use crate::guard::{Guard, Tally};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    Application(ObjectName),
    Set(ObjectName),
}

impl Member {
    fn is_in(&self, tree: &Tree) -> bool {
        match self {
            Self::Application(name) => tree.applications.contains_key(name),
            Self::Set(name) => tree.sets.contains_key(name),
        }
    }
}

/// What a parent's prune does, as the guard counts it.
#[derive(Default)]
pub struct Prune {
    pub doomed: BTreeSet<ObjectName>,
    pub total: usize,
}

pub struct Family<'a> {
    pub base: &'a Tree,
    pub options: &'a Options,
}

impl Family<'_> {
    /// The sets and Applications that `head` lacks and that nothing deletes. `report` has the plans of the sets.
    pub fn survivors(&self, head: &Tree, report: &Report) -> BTreeSet<Member> {
        let mut spared = Vec::new();
        for (name, before) in &self.base.applications {
            let after = head.applications.get(name);
            let removal = after.map_or_else(|| Removal::by_deletion_of(before), Removal::by_sync_of);
            // A root that deploys itself cannot save itself from leaving the files.
            let itself = Member::Application(name.clone());
            let kept = deployed(before).filter(|(child, manifest)| *child != itself && removal.spares(manifest));
            spared.extend(kept.map(|(child, _)| child));
        }
        let generated = self.base.sets.keys().flat_map(|set| self.generated(set));
        spared.extend(
            generated.filter(|name| !report.action(name).is_some_and(Action::deletes)).map(Member::Application),
        );
        spared.retain(|member| !member.is_in(head));
        reach(spared, |member| {
            let mut below: Vec<_> = match member {
                Member::Set(name) => self.generated(name).map(Member::Application).collect(),
                Member::Application(name) => {
                    self.base.applications.get(name).into_iter().flat_map(deployed).map(|(child, _)| child).collect()
                }
            };
            below.retain(|member| !member.is_in(head));
            below
        })
    }

    /// A child counts together with all that its own deletion would take along.
    pub fn prune(&self, before: &Node, after: &Node, guard: &Guard) -> Prune {
        let kept: BTreeSet<_> = deployed(after).map(|(child, _)| child).collect();
        let removal = Removal::by_sync_of(after);
        let (mut own, mut pruned) = (Vec::new(), Vec::new());
        for (child, manifest) in deployed(before) {
            let (stands_for, goes) = match &child {
                Member::Set(name) => {
                    (self.generated(name).map(Member::Application).collect(), self.taken_along(&child))
                }
                Member::Application(_) => (vec![child.clone()], vec![child.clone()]),
            };
            own.extend(stands_for);
            if !kept.contains(&child) && !removal.spares(&manifest) {
                pruned.extend(goes);
            }
        }
        if pruned.is_empty() {
            return Prune::default();
        }
        let direct = Tally { doomed: pruned.len(), total: own.len() };
        let [doomed, all] =
            [pruned, own].map(|members| applications(reach(members, |member| self.taken_along(member))));
        Prune { total: guard.total(direct, Tally { doomed: doomed.len(), total: all.len() }), doomed }
    }

    fn taken_along(&self, member: &Member) -> Vec<Member> {
        match member {
            Member::Set(name) => {
                let deletes =
                    self.base.sets.get(name).is_some_and(|(set, _)| takes_applications_along(set, self.options));
                self.generated(name).filter(|_| deletes).map(Member::Application).collect()
            }
            Member::Application(name) => {
                let Some(node) = self.base.applications.get(name) else { return Vec::new() };
                let removal = Removal::by_deletion_of(node);
                deployed(node).filter(|(_, manifest)| !removal.spares(manifest)).map(|(child, _)| child).collect()
            }
        }
    }

    fn generated(&self, set: &ObjectName) -> impl Iterator<Item = ObjectName> {
        let applications = self.base.sets.get(set).into_iter().flat_map(|(_, generated)| &generated.applications);
        applications.map(|application| ObjectName::new(&set.namespace, &application.name))
    }
}

/// The sets and Applications that an Application deploys, with their manifests.
fn deployed(node: &Node) -> impl Iterator<Item = (Member, Value)> {
    children(&node.object.value(), &node.manifests.applied).into_iter().map(|child| {
        let member = if child["kind"] == "ApplicationSet" { Member::Set } else { Member::Application };
        (member(name_of(&child)), child)
    })
}

/// The members given and all below them, each once, so that a cycle ends.
fn reach(mut pending: Vec<Member>, below: impl Fn(&Member) -> Vec<Member>) -> BTreeSet<Member> {
    let mut reached = BTreeSet::new();
    while let Some(member) = pending.pop() {
        if reached.insert(member.clone()) {
            pending.extend(below(&member));
        }
    }
    reached
}

fn applications(members: BTreeSet<Member>) -> BTreeSet<ObjectName> {
    let name = |member| if let Member::Application(name) = member { Some(name) } else { None };
    members.into_iter().filter_map(name).collect()
}
