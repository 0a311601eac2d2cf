//! `--resources` against a cluster: what a sync of each Application would do, by the controller's own comparison.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use appset_crds::Application;
use appset_sync::tracking::{INSTALLATION_ID, TRACKING_ID};
use appset_sync::{ResourceKey, mask, object};
use futures::StreamExt;
use serde_json::Value;

use super::cluster::Preview;
use super::report::{Action, Change, Held, Report};
use crate::api::{ObjectName, RawObject};
use crate::application::compare::{Resource, before_and_after, compare};
use crate::application::{Claims, Target, children as parent_guard, why_spared};
use crate::cli::Failure;
use crate::cli::generate::findings::Findings;
use crate::cli::render::expand::{AT_ONCE, Deployed, authored_sources, children};

/// What a sync of one Application would do.
#[derive(Default)]
struct Sync {
    resources: BTreeMap<String, Change>,
    children: Vec<Value>,
    /// The Applications that it prunes, directly or through their sets.
    doomed: Vec<ObjectName>,
    held: Option<Held>,
}

impl Preview<'_> {
    /// Reports the objects of `applications`, and gives the sets and Applications among them.
    pub(super) async fn sync_all(
        &self,
        applications: &[Arc<RawObject>],
        report: &mut Report,
        findings: &mut Findings,
    ) -> Vec<Value> {
        let mut children = Vec::new();
        let mut syncs =
            futures::stream::iter(applications).map(|app| async move { (app, self.sync(app).await) }).buffered(AT_ONCE);
        while let Some((app, sync)) = syncs.next().await {
            let sync = sync.inspect_err(|error| findings.errors.push(format!("Application {}: {error}", app.name)));
            let Sync { resources, children: found, doomed, held } = sync.unwrap_or_default();
            report.add_resources(&app.name, resources);
            let action = if held.is_some() { Action::Hold } else { Action::Delete };
            report.applications.extend(doomed.into_iter().map(|name| (name, Change::bare(action))));
            report.holds.extend(held);
            children.extend(found);
        }
        children
    }

    async fn sync(&self, object: &Arc<RawObject>) -> Result<Sync, Failure> {
        let (context, app) = (self.context, object.decode::<Application>()?);
        if self.arrives(app.spec.project_name(), &app.spec.destination) {
            return self.first_sync(object, &app.spec.destination.namespace).await;
        }
        let target = Target::new(context, Arc::clone(object), app)?;
        let Application { spec, status, .. } = &target.app;
        let sources = authored_sources(spec);
        let revisions = target.resolve(context, &sources, self.since).await?;
        let rendered = target.render(context, &sources, &revisions).await?;
        let comparison = compare(context, &target, &rendered).await?;

        let applied = Deployed::sort(&rendered.manifests, &target.settings, &target.cluster.server).applied;
        let mut sync = Sync { children: children(&object.value(), &applied), ..Sync::default() };
        let spared = comparison.resources.iter().filter(|resource| is_spared(&target, resource));
        let spared: BTreeSet<_> = spared.map(|resource| &resource.key).collect();
        for resource in comparison.resources.iter().filter(|r| r.is_drift() && !spared.contains(&r.key)) {
            target.project.permit_resource(&resource.key, resource.namespaced, &target.cluster)?;
            let (before, mut after) = before_and_after(context, &target, resource).await?;
            if before.is_null() {
                untrack(&mut after, &target);
            }
            sync.resources.extend(Change::of_resource(&resource.key, &spec.destination.namespace, &before, after));
        }
        let statuses = comparison.statuses();
        let mut pruned = statuses.clone();
        pruned.retain(|r| !spared.contains(&ResourceKey::new(&r.group, &r.kind, &r.namespace, &r.name)));
        sync.doomed = parent_guard::doomed(&context.hub, &target.settings, &target.app, &pruned)
            .into_iter()
            .map(|(_, app)| app.name.clone())
            .collect();
        if !sync.doomed.is_empty() && spec.automated().is_some_and(|automated| automated.prune == Some(true)) {
            let hold = parent_guard::hold(
                &context.hub,
                &target.settings,
                &target.app,
                status,
                &statuses,
                self.args.options.max_deletions,
            )?;
            sync.held = hold.map(|hold| Held::new("Application", &target.name, hold));
        }
        Ok(sync)
    }

    /// With nothing to compare with, every object is new.
    async fn first_sync(&self, object: &RawObject, destination: &str) -> Result<Sync, Failure> {
        let manifests = self.expander.manifests(object).await?.applied;
        let create = |mut manifest: Value| {
            mask::objects(&mut [&mut manifest], &self.context.settings.current().sensitive_annotations);
            Change::of_resource(&ResourceKey::of(&manifest), destination, &Value::Null, manifest)
        };
        let resources = manifests.iter().map(|manifest| manifest.value()).filter_map(create).collect();
        Ok(Sync { resources, children: children(&object.value(), &manifests), ..Sync::default() })
    }
}

/// Whether a prune leaves it. What other Applications want is known only to the running controller.
fn is_spared(target: &Target, resource: &Resource) -> bool {
    let extraneous = resource.live.as_ref().filter(|_| resource.requires_pruning);
    let options = target.app.spec.sync_options();
    extraneous.is_some_and(|live| why_spared(target, &Claims::default(), &live.value(), options).is_some())
}

/// Tracking names the Application, and would make the same new object look different in each.
fn untrack(manifest: &mut Value, target: &Target) {
    let label = &target.settings.tracking.label_key;
    if object::label(manifest, label) == Some(&target.instance) {
        object::remove(manifest, &["metadata", "labels", label]);
    }
    for annotation in [TRACKING_ID, INSTALLATION_ID] {
        object::remove_annotation(manifest, annotation);
    }
    if let Some(Value::Object(metadata)) = manifest.get_mut("metadata") {
        metadata.retain(|_, value| value.as_object().is_none_or(|map| !map.is_empty()));
    }
}
