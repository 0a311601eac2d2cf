//! `PreDelete` and `PostDelete` hooks.

use std::time::Instant;

use appset_crds::{ApplicationCondition, names};
use appset_sync::health::HealthCode;
use appset_sync::hook::{self, DeletePolicy, HookType};
use appset_sync::options::wave;
use appset_sync::plan::kind_rank;
use appset_sync::{ResourceKey, object};
use serde_json::Value;

use super::Error;
use crate::api::{self, Propagation};
use crate::application::compare::{self, Comparison};
use crate::application::operation::{self, Change, Method, Mode, WriteError, Writer, unpin};
use crate::application::{Draft, RenderError, Target};
use crate::context::Context;

/// Says for which deletion a hook was made, so that one left by a sync or an earlier namesake is not taken for done.
const MADE_FOR: &str = "appset.rs/deletion-hook";
/// How long a failed hook stays to be looked at before it is run again.
const FAILED_HOOK_STAYS: std::time::Duration = super::RETRY;

fn finalizer(stage: HookType) -> &'static str {
    if stage == HookType::PreDelete { names::PRE_DELETE_FINALIZER } else { names::POST_DELETE_FINALIZER }
}

fn manifests(comparison: &Comparison, stage: HookType) -> impl Iterator<Item = Value> {
    let hooks = comparison.resources.iter().filter(|resource| resource.hook);
    hooks.filter_map(|hook| Some(hook.desired.as_ref()?.value())).filter(move |hook| hook::types(hook).contains(&stage))
}

/// Keeps the finalizers that make a deletion wait for hooks on exactly the Applications that have such hooks.
pub fn guard(draft: &mut Draft, comparison: &Comparison) {
    for stage in [HookType::PreDelete, HookType::PostDelete] {
        let wanted = manifests(comparison, stage).next().is_some();
        for finalizer in [finalizer(stage).to_owned(), format!("{}/cleanup", finalizer(stage))] {
            if wanted { draft.add_finalizer(&finalizer) } else { draft.remove_finalizer(&finalizer) }
        }
    }
}

/// Runs the hooks of one stage, all at once as Argo CD does. Once all have succeeded, removes the stage's finalizer.
pub(super) async fn run(
    context: &Context,
    target: &Target,
    writer: &Writer<'_>,
    draft: &mut Draft,
    stage: HookType,
) -> Result<bool, Error> {
    let hooks = render(context, target, stage).await?;
    // If the Application vanishes, this is how its hooks are found and released.
    operation::record_objects(&mut draft.status, hooks.iter());
    // This also stores the end of the cascade, which must not come back for these hooks.
    draft.save().await?;
    let (mut done, mut failed) = (Vec::new(), Vec::new());
    for desired in &hooks {
        let key = ResourceKey::of(desired);
        let described =
            |error: WriteError| Error::Objects(format!("{stage:?} hook {key}: {}", error.masked([desired])));
        let Some(live) = start(target, writer, desired).await.map_err(described)? else { continue };
        match compare::health_of(context, target, &live).await.map(|health| health.code) {
            None | Some(HealthCode::Healthy) => done.push(live),
            Some(HealthCode::Degraded) => {
                failed.push(format!("{}/{}", key.namespace, key.name));
                if has_stayed(draft, &live) {
                    writer.delete_hook(&live, Propagation::Background).await.map_err(described)?;
                }
            }
            // Somebody has given it up. Once it is gone it is made again, from the present manifest.
            _ if object::is_terminating(&live) => {
                unpin(&target.cluster, &target.instance, &live).await?;
            }
            _ => {}
        }
    }
    if !failed.is_empty() {
        return Err(Error::Objects(format!("{stage:?} hook(s) failed: {}", failed.join(", "))));
    }
    if done.len() < hooks.len() {
        return Ok(false);
    }
    // A released hook may vanish, so the success is stored first, unless that would end the Application.
    let last = super::ours(draft).len() == 1;
    draft.remove_finalizer(finalizer(stage));
    if !last {
        draft.save().await?;
    }
    for live in done {
        unpin(&target.cluster, &target.instance, &live).await?;
    }
    Ok(true)
}

/// Whether a failure has been reported for long enough. The hook's own age paces one that fails as it is made.
fn has_stayed(draft: &Draft, hook: &Value) -> bool {
    let report = draft.status.conditions.iter().find(|found| found.r#type == ApplicationCondition::DELETION_ERROR);
    let times = [
        report.and_then(|report| report.last_transition_time.as_deref()),
        hook["metadata"]["creationTimestamp"].as_str(),
    ];
    times.into_iter().all(|time| time.and_then(api::age) >= Some(FAILED_HOOK_STAYS))
}

async fn render(context: &Context, target: &Target, stage: HookType) -> Result<Vec<Value>, Error> {
    target.project.admit(&target.app, &target.cluster).map_err(RenderError::from)?;
    let sources = target.app.spec.effective_sources();
    let revisions = target.resolve(context, &sources, Instant::now()).await?;
    let comparison = compare::compare(context, target, &*target.render(context, &sources, &revisions).await?).await?;
    let suffix = format!("{stage:?}-{}", target.object.uid.split('-').next().unwrap_or_default());
    let mut hooks: Vec<_> = manifests(&comparison, stage).map(|hook| operation::pinned_hook(&hook, &suffix)).collect();
    hooks.iter_mut().for_each(|hook| object::set_annotation(hook, MADE_FOR, &suffix));
    hooks.sort_by_cached_key(|hook| (wave(hook), kind_rank(object::group_kind(hook).1)));
    Ok(hooks)
}

/// The hook as it runs for this deletion, or nothing while its predecessor is in the way.
async fn start(target: &Target, writer: &Writer<'_>, desired: &Value) -> Result<Option<Value>, WriteError> {
    let (key, version) = (ResourceKey::of(desired), object::group_version(desired).1);
    writer.admit(&key, version).await?;
    if let Some(live) = target.cluster.get(&target.instance, &key, version).await?.map(|live| live.value()) {
        let given_up = object::is_terminating(&live) && !object::has_finalizer(&live, hook::FINALIZER);
        if object::annotation(&live, MADE_FOR) == object::annotation(desired, MADE_FOR) && !given_up {
            return Ok(Some(live));
        }
        if writer.delete_hook(&live, Propagation::Background).await?.is_some() {
            return Ok(None);
        }
    }
    let change = Change { desired, live: None, method: Method::default(), predecessor: None };
    Ok(Some(writer.apply(change, Mode::Real).await?.into_object()))
}

/// Releases all hooks, and deletes those of the deletion whose policy says so.
pub(super) async fn clean_up(target: &Target, writer: &Writer<'_>) -> Result<(), Error> {
    for live in compare::tracked(target).await? {
        let live = live.value();
        let of_deletion = hook::types(&live).iter().any(|stage| stage.is_deletion());
        if of_deletion && hook::delete_policies(&live).contains(&DeletePolicy::HookSucceeded) {
            writer.delete_hook(&live, Propagation::Background).await?;
        } else {
            unpin(&target.cluster, &target.instance, &live).await?;
        }
    }
    Ok(())
}
