//! The order of a sync: by phase, wave, kind and name.

use std::collections::{BTreeSet, HashMap};

use super::task::{Action, Phase, Task};

/// Helm's order of installation, which Argo CD follows. Other kinds come after these.
const KINDS: &str = "Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget \
    ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition \
    ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService";

/// Gives each task its final phase and wave, and sorts them. `prune_last` picks the prunes that wait for all else.
///
/// `deploys` picks objects that have objects of their own. A new one may be an old one renamed, and take those over,
/// so none is pruned in a wave before the last new one is made.
pub fn order(tasks: &mut [Task], prune_last: impl Fn(&Task) -> bool, deploys: impl Fn(&Task) -> bool) {
    mirror_prune_waves(tasks);
    await_successors(tasks, deploys);
    let last = tasks.iter().filter(|task| task.phase == Phase::Sync).map(|task| task.wave).fold(0, i64::max);
    for task in tasks.iter_mut().filter(|task| task.is_prune() && prune_last(task)) {
        task.wave = last.saturating_add(1);
    }
    hoist_prerequisites(tasks);
    tasks.sort_by_cached_key(|task| {
        let rank = kind_rank(&task.key.kind);
        (task.stage(), !task.is_prune(), rank, task.key.kind.clone(), task.key.name.clone(), task.key.clone())
    });
}

/// A kind's place in the order of installation.
pub fn kind_rank(kind: &str) -> usize {
    KINDS.split(' ').position(|known| known == kind).unwrap_or(usize::MAX)
}

/// What was made last is pruned first.
fn mirror_prune_waves(tasks: &mut [Task]) {
    let waves: BTreeSet<i64> = tasks.iter().filter(|task| task.is_prune()).map(|task| task.wave).collect();
    let mirror: HashMap<i64, i64> = waves.iter().copied().zip(waves.iter().rev().copied()).collect();
    for task in tasks.iter_mut().filter(|task| task.is_prune()) {
        task.wave = mirror[&task.wave];
    }
}

/// The prunes that were to follow move too, since they may be of what the old object needs until it has gone.
fn await_successors(tasks: &mut [Task], deploys: impl Fn(&Task) -> bool) {
    let waves = |wanted: fn(&Task) -> bool| {
        tasks.iter().filter(move |task| wanted(task)).filter(|task| deploys(task)).map(|task| task.wave)
    };
    let last_made = waves(|task| task.action == Action::Apply && task.live.is_none()).max();
    let (Some(last_made), Some(first_pruned)) = (last_made, waves(Task::is_prune).min()) else { return };
    let delay = last_made.saturating_sub(first_pruned).max(0);
    for task in tasks.iter_mut().filter(|task| task.is_prune() && task.wave >= first_pruned) {
        task.wave = task.wave.saturating_add(delay);
    }
}

/// A Namespace or CRD moves up to the first wave that needs it.
fn hoist_prerequisites(tasks: &mut [Task]) {
    let mut first_needed = HashMap::new();
    for task in tasks.iter() {
        for need in task.needs() {
            let stage = first_needed.entry(need).or_insert(task.stage());
            *stage = task.stage().min(*stage);
        }
    }
    let hoisted = |task: &Task| Some(task.stage().min(*first_needed.get(&task.provides()?)?));
    let stages: Vec<_> = tasks.iter().map(|task| hoisted(task).unwrap_or(task.stage())).collect();
    for (task, stage) in tasks.iter_mut().zip(stages) {
        (task.phase, task.wave) = stage;
    }
}
