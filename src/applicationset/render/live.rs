//! The generators' inputs in a cluster.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use appset_crds::{ApplicationSource, Metadata, names};
use appset_generators::{Cluster, Clusters, Commit, Git, InputError, Inputs, Objects, Secret};
use appset_sync::object;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

use super::git;
use crate::api::{Endpoint, RawObject};
use crate::context::Context;
use crate::hub::{Store, secret_data};
use crate::project::Project;

/// What one pass over one set reads, from the controller's caches.
pub struct Live<'a> {
    context: &'a Context,
    namespace: String,
    /// The template's project, unless that is a template itself.
    project: Option<String>,
    since: Instant,
    clusters: OnceLock<Arc<[Cluster]>>,
}

impl<'a> Live<'a> {
    /// A revision is resolved by an `ls-remote` no older than `since`.
    pub fn new(context: &'a Context, set: &Value, since: Instant) -> Self {
        let project = match object::text(&set["spec"]["template"]["spec"]["project"]) {
            "" => Some(names::DEFAULT_PROJECT.into()),
            name => (!name.contains("{{")).then(|| name.into()),
        };
        Self { context, namespace: object::namespace(set).into(), project, since, clusters: OnceLock::new() }
    }

    /// The hub holds the controller's namespace only.
    async fn get(
        &self,
        store: &Store,
        kind: Endpoint,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Arc<RawObject>>, InputError> {
        let hub = &self.context.hub;
        if namespace == hub.namespace {
            return Ok(store.get(&hub.own(name)));
        }
        Ok(hub.api.get(&kind, namespace, name).await?.map(Arc::new))
    }
}

impl<'a> From<&'a Live<'_>> for Inputs<'a> {
    fn from(live: &'a Live<'_>) -> Self {
        Self { home: &live.context.hub.namespace, clusters: live, git: live, objects: live }
    }
}

impl Clusters for Live<'_> {
    fn list(&self) -> Result<&[Cluster], InputError> {
        Ok(self.clusters.get_or_init(|| self.context.clusters.described()))
    }
}

#[async_trait]
impl Git for Live<'_> {
    async fn open(&self, url: &str, revision: &str) -> Result<Arc<dyn Commit>, InputError> {
        let Context { hub, sources, projects, .. } = self.context;
        let project = self.project.as_deref().map(|name| projects.get(name)).transpose()?;
        // A row shows what a file holds, so a tenant gets credentials only for what its project may deploy.
        let permits =
            |project: &Arc<Project>| project.admit_from(&self.namespace).and(project.permit_repository(url)).is_ok();
        let is_trusted = self.namespace == hub.namespace || project.as_ref().is_some_and(permits);
        let access =
            if is_trusted { sources.access(self.project.as_deref().unwrap_or_default()) } else { sources.anonymous() };
        let commit =
            sources.resolve_git(url, revision, &access, self.since).await.map_err(|error| match is_trusted {
                true => error.to_string(),
                false => {
                    format!("{error} (tried without credentials, as the template names no project that permits this)")
                }
            })?;
        let source = ApplicationSource { repo_url: url.into(), ..ApplicationSource::default() };
        if let Some(project) = project.filter(|project| project.requires_signature(&source)) {
            let signer = sources.signer(url, &commit, &access).await?;
            project.permit_signature(&source, commit.as_str(), signer.as_deref())?;
        }
        Ok(git::commit(sources.tree(url, &commit, &access).await?))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    data: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Labelled {
    metadata: Metadata,
}

#[async_trait]
impl Objects for Live<'_> {
    async fn secret(&self, namespace: &str, name: &str) -> Result<Option<Secret>, InputError> {
        let Some(found) = self.get(&self.context.hub.secrets, Endpoint::secrets(), namespace, name).await? else {
            return Ok(None);
        };
        Ok(Some(Secret { labels: found.decode::<Labelled>()?.metadata.labels, data: secret_data(&found) }))
    }

    async fn config_map(&self, namespace: &str, name: &str) -> Result<Option<BTreeMap<String, String>>, InputError> {
        let found = self.get(&self.context.hub.config_maps, Endpoint::config_maps(), namespace, name).await?;
        Ok(found.map(|found| found.decode::<ConfigMap>()).transpose()?.map(|found| found.data))
    }

    async fn list(&self, namespace: &str, group: &str, version: &str, plural: &str) -> Result<Vec<Value>, InputError> {
        let found = self.context.hub.api.list(&Endpoint::new(group, version, plural, ""), namespace, "").await?;
        Ok(found.iter().map(RawObject::value).collect())
    }
}
