//! Two checkouts against each other. The base stands for a cluster that is in step with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use appset_crds::Application;
use appset_sync::{ResourceKey, mask, object};
use serde_json::Value;

use super::Args;
use super::family::{Family, Member, Prune};
use super::removal::{Removal, key_in};
use super::report::{Action, Change, Held, Report};
use super::set::{Set, cascades, shown, takes_applications_along};
use crate::api::{ObjectName, RawObject};
use crate::applicationset::Options;
use crate::applicationset::render::{Generated, Renderer};
use crate::cli::Failure;
use crate::cli::files::{DEFAULT_NAMESPACE, Files, NO_ROOTS};
use crate::cli::generate::findings::Findings;
use crate::cli::render::expand::{Expander, Node, Tree};
use crate::guard::Guard;

pub async fn compare(args: &Args, folder: &Path, report: &mut Report, findings: &mut Findings) -> Result<(), Failure> {
    let (base_files, files) = in_both_checkouts(&args.files, folder)?;
    if base_files.paths.is_empty() {
        findings.warnings.push(format!("none of the files is in {}, so all is new", folder.display()));
    }
    let renderer = Renderer::new(args.options.render.clone())?;
    let mut base_findings = Findings::default();
    let (base, _) = expand(args, &base_files, &renderer, &mut base_findings).await?;
    findings.errors.extend(base_findings.errors.iter().map(|error| format!("in the base: {error}")));
    let (head, sensitive) = expand(args, &files, &renderer, findings).await?;
    if base.sets.len() + base.applications.len() + head.sets.len() + head.applications.len() == 0 {
        return Err(NO_ROOTS.into());
    }

    for name in base.sets.keys().chain(head.sets.keys()).collect::<BTreeSet<_>>() {
        let outcome = compare_set(name, base.sets.get(name), head.sets.get(name), &args.options, report);
        findings.errors.extend(outcome.err().map(|error| format!("ApplicationSet {name}: {error}")));
    }
    let family = Family { base: &base, options: &args.options };
    let survivors = family.survivors(&head, report);
    let survives = |name: &ObjectName| survivors.contains(&Member::Application(name.clone()));
    report.applications.retain(|name, change| !(change.action.deletes() && survives(name)));
    let pairs = base.applications.keys().chain(head.applications.keys()).filter(|name| !survives(name));
    let pairs: BTreeSet<_> = pairs.collect();
    let pairs: Vec<_> =
        pairs.into_iter().map(|name| (name, base.applications.get(name), head.applications.get(name))).collect();
    for &(name, before, after) in &pairs {
        // A set adopts an Application that has no owner, but deletes one that it stops generating.
        let is_standalone = |node: Option<&Node>| node.is_some_and(|node| !node.is_generated);
        if (is_standalone(before) || is_standalone(after)) && !report.action(name).is_some_and(Action::deletes) {
            let value = |node: Option<&Node>| node.map_or(Value::Null, |node| shown(&node.object.value()));
            report.applications.remove(name);
            report
                .applications
                .extend(Change::between(&value(before), &value(after)).map(|change| (name.clone(), change)));
        }
    }
    for &(name, before, after) in &pairs {
        if let Some((before, after)) = before.zip(after) {
            let outcome = guard_prune(before, after, &family, report);
            findings.errors.extend(outcome.err().map(|error| format!("Application {name}: {error}")));
        }
    }
    for (name, before, after) in pairs {
        let after = match report.action(name) {
            Some(Action::Delete | Action::Hold) if before.is_some_and(|node| cascades(&node.object.value())) => None,
            Some(Action::Create | Action::Change) | None if after.is_some() => after,
            _ => continue,
        };
        report.add_resources(name, compare_manifests(before, after, &sensitive));
    }
    report.holds.iter_mut().for_each(|held| held.digest = None);
    Ok(())
}

/// The files in `folder` and here. A file that only one checkout has is left out of the other.
fn in_both_checkouts(files: &Files, folder: &Path) -> Result<(Files, Files), Failure> {
    if !folder.is_dir() {
        return Err(format!("--base {}: not a folder", folder.display()).into());
    }
    let here = std::env::current_dir()?;
    let counterpart = |path: &Path| -> Option<PathBuf> {
        let relative = path.strip_prefix(&here).unwrap_or(path);
        let is_inside = relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        (is_inside && path != "-").then(|| folder.join(relative))
    };
    let (mut base, mut head) = (Files { paths: Vec::new(), ..files.clone() }, files.clone());
    for path in &files.paths {
        let outside =
            || format!("{}: with --base, run from the root of a checkout and name files in it", path.display());
        let other = counterpart(path).ok_or_else(outside)?;
        if other.exists() {
            base.paths.push(other);
            head.paths.retain(|kept| kept != path || path.exists());
        }
    }
    for stand_in in &mut base.stand_ins {
        stand_in.folder = counterpart(&stand_in.folder).unwrap_or(stand_in.folder.clone());
    }
    Ok((base, head))
}

/// A checkout's tree, and the annotations that its settings call sensitive.
async fn expand(
    args: &Args,
    files: &Files,
    renderer: &Renderer,
    findings: &mut Findings,
) -> Result<(Tree, Vec<String>), Failure> {
    let home = args.connection.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let manifests = files.read(home, &args.options.render.yaml_limits())?;
    let sources = files.sources(&manifests);
    let expander = Expander::offline(&manifests, renderer, &sources, &args.cluster, home)?;
    Ok((expander.expand(&manifests, args.depth(), findings).await, expander.settings().sensitive_annotations.clone()))
}

type Version<'a> = Option<&'a (Value, Generated)>;

/// Lets the base version create its Applications, and then plans the new version over them.
fn compare_set(
    name: &ObjectName,
    before: Version,
    after: Version,
    options: &Options,
    report: &mut Report,
) -> Result<(), Failure> {
    let uid = name.to_string();
    let mut existing = Vec::new();
    if let Some((object, generated)) = before {
        for write in Set::new(object, &uid, generated.clone(), options)?.plan(std::iter::empty(), |_| Ok(()))?.writes {
            let mut created = write.after();
            object::set(&mut created, &["metadata", "uid"], write.wanted.name.as_str());
            existing.push(Arc::new(RawObject::parse(&created.to_string())?));
        }
    }
    if let Some((object, generated)) = after {
        let set = Set::new(object, &uid, generated.clone(), options)?;
        set.record(&set.plan(existing.into_iter(), |_| Ok(()))?, report);
    } else if before.is_some_and(|(object, _)| takes_applications_along(object, options)) {
        // Kubernetes deletes these, so neither the guard nor a pause has a say.
        for application in existing {
            report.add(ObjectName::new(&name.namespace, &application.name.name), Change::bare(Action::Delete));
        }
    }
    Ok(())
}

/// The guard over a parent that prunes Applications, directly or through their sets and parents.
fn guard_prune(before: &Node, after: &Node, family: &Family, report: &mut Report) -> Result<(), Failure> {
    let parent: Application = after.object.decode()?;
    if parent.spec.automated().is_none_or(|automated| automated.prune != Some(true)) {
        return Ok(());
    }
    let guard = Guard::new(&parent.metadata.annotations, family.options.max_deletions)?;
    let Prune { doomed, total } = family.prune(before, after, &guard);
    if let Some(hold) = guard.check(doomed.iter().map(|name| (name.name.as_str(), name.namespace.as_str())), total) {
        report.holds.push(Held::new("Application", &after.object.name, hold));
        report.applications.extend(doomed.into_iter().map(|name| (name, Change::bare(Action::Hold))));
    }
    Ok(())
}

fn compare_manifests(before: Option<&Node>, after: Option<&Node>, sensitive: &[String]) -> BTreeMap<String, Change> {
    let destination = |node: &Node| object::text(&node.object.value()["spec"]["destination"]["namespace"]).to_owned();
    let mut pairs: BTreeMap<ResourceKey, [Value; 2]> = BTreeMap::new();
    for (side, node) in [before, after].into_iter().enumerate().filter_map(|(side, node)| Some((side, node?))) {
        let namespace = destination(node);
        for manifest in node.manifests.applied.iter().map(|manifest| manifest.value()) {
            let key = key_in(&namespace, &manifest);
            pairs.entry(key).or_default()[side] = manifest;
        }
    }
    if let Some(before) = before {
        let removal = after.map_or_else(|| Removal::by_deletion_of(before), Removal::by_sync_of);
        pairs.retain(|_, [before, after]| !(after.is_null() && removal.spares(before)));
    }
    let namespace = after.or(before).map(destination).unwrap_or_default();
    let change = |(key, [mut before, mut after]): (ResourceKey, [Value; 2])| {
        mask::objects(&mut [&mut before, &mut after], sensitive);
        Change::of_resource(&key, &namespace, &before, after)
    };
    pairs.into_iter().filter_map(change).collect()
}
