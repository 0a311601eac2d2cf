//! Renders sources, doing as little as what changed demands.
//!
//! A request that was seen before finds its result at once. Any other is planned: the plan names every file and
//! argument that the result depends on, and only a plan that was not seen before is run.

mod directory;
mod helm;
mod jsonnet;
mod kustomize;
mod manifest;
mod plan;
mod variables;

use std::sync::Arc;
use std::time::Duration;

use appset_crds::ApplicationSource;
use appset_formats::glob::{Glob, Mode};
use async_trait::async_trait;
use tokio::sync::Semaphore;

pub use self::jsonnet::jsonnet_worker;
pub use self::manifest::Manifest;
use self::plan::Job;
use super::digest::Digest;
use super::error::{Error, Result};
use super::resolve::Origin;
use super::tree::export::Export;
use super::tree::path;
use super::url::RepoId;
use super::{Access, Cache, Options, Revision, Sources, UNUSED, cache};
use crate::settings::Settings;

/// How long a render that is too large, too slow or unreadable is not tried again.
const FAILURE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// What to render, and for whom.
#[derive(Clone, Copy)]
pub struct RenderRequest<'a> {
    /// The Application's name, which is Helm's default release name.
    pub name: &'a str,
    /// Its name in tracking ids, which is `$ARGOCD_APP_NAME`.
    pub instance: &'a str,
    /// The destination's namespace.
    pub namespace: &'a str,
    /// The sources.
    pub sources: &'a [ApplicationSource],
    /// The resolved revision of each.
    pub revisions: &'a [Revision],
    /// The destination cluster.
    pub cluster: &'a dyn Destination,
    /// What `argocd-cm` says of the tools.
    pub settings: &'a Settings,
    /// The project's credentials.
    pub access: &'a Access,
    /// The annotation `argocd.argoproj.io/manifest-generate-paths`, or nothing.
    pub generate_paths: &'a str,
    /// Use no earlier result.
    pub hard: bool,
}

/// What charts may ask about a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capabilities {
    /// Such as `v1.34.1`. If empty, Helm assumes its own.
    pub version: String,
    /// Each `group/version` and `group/version/Kind`.
    pub api_versions: Arc<Vec<String>>,
}

/// A cluster that is asked only when a chart is rendered, so that other sources cost no discovery.
#[async_trait]
pub trait Destination: Sync {
    /// Its version and APIs, or why they are not known.
    async fn capabilities(&self) -> Result<Capabilities, String>;
}

#[async_trait]
impl Destination for Capabilities {
    async fn capabilities(&self) -> Result<Capabilities, String> {
        Ok(self.clone())
    }
}

/// The result of all of an Application's sources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rendered {
    /// In the order of the sources. Nothing is added to them, and duplicates are kept.
    pub manifests: Vec<Manifest>,
    /// One for each source.
    pub types: Vec<SourceType>,
    /// What reproduces them from the repository's root.
    pub commands: Vec<String>,
}

/// How a source was rendered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceType {
    /// Plain manifests and Jsonnet.
    Directory,
    /// A chart.
    Helm,
    /// A kustomization.
    Kustomize,
    /// Not at all: it only lends its files to the others.
    Reference,
}

impl SourceType {
    /// As `status.sourceType` spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Directory => "Directory",
            Self::Helm => "Helm",
            Self::Kustomize => "Kustomize",
            Self::Reference => "",
        }
    }
}

pub(super) struct Caches {
    /// By request.
    known: moka::sync::Cache<Digest, Known>,
    /// By plan.
    results: Cache<Arc<Rendered>>,
    /// By plan.
    failures: moka::sync::Cache<Digest, Error>,
    /// Charts on disk, which all their releases share.
    exports: Cache<Arc<Export>>,
    running: Semaphore,
    running_by_repository: moka::sync::Cache<RepoId, Arc<Semaphore>>,
}

/// The plan that a request came to.
#[derive(Clone)]
struct Known {
    plan: Digest,
    /// If it went by the cluster's, what those were.
    capabilities: Option<Digest>,
}

impl Caches {
    pub fn new(options: &Options) -> Self {
        let weigh = |result: &Arc<Rendered>| {
            let commands = result.commands.iter().map(String::len);
            result.manifests.iter().map(|manifest| manifest.json.len() + 64).chain(commands).sum::<usize>() + 200
        };
        Self {
            // Remote bases, remote values and unlocked dependencies are looked at again daily, as in Argo CD.
            known: moka::sync::Cache::builder()
                .max_capacity(50_000)
                .eviction_policy(moka::policy::EvictionPolicy::lru())
                .time_to_idle(UNUSED)
                .time_to_live(DAY)
                .build(),
            results: cache(128 << 20, UNUSED, weigh),
            failures: moka::sync::Cache::builder().max_capacity(1000).time_to_live(FAILURE).build(),
            exports: cache(512 << 20, Duration::from_secs(120), |export: &Arc<Export>| export.weight()),
            running: Semaphore::new(3 * options.parallelism()),
            running_by_repository: moka::sync::Cache::builder().time_to_idle(UNUSED).build(),
        }
    }
}

impl Sources {
    /// The manifests of an Application's sources at these revisions.
    pub async fn render(&self, request: &RenderRequest<'_>) -> Result<Arc<Rendered>> {
        let count = request.sources.len();
        if count == 0 || count != request.revisions.len() {
            return Err(Error::field(
                "sources",
                format_args!("{count} sources cannot be rendered at {} revisions", request.revisions.len()),
            ));
        }
        let mut all = Rendered::default();
        for (index, (source, revision)) in request.sources.iter().zip(request.revisions).enumerate() {
            let one =
                self.render_one(request, source, revision).await.map_err(|error| error.in_source(index, count))?;
            if count == 1 {
                return Ok(one);
            }
            all.manifests.extend_from_slice(&one.manifests);
            all.types.extend_from_slice(&one.types);
            all.commands.extend_from_slice(&one.commands);
        }
        Ok(Arc::new(all))
    }

    async fn render_one(
        &self,
        request: &RenderRequest<'_>,
        source: &ApplicationSource,
        revision: &Revision,
    ) -> Result<Arc<Rendered>> {
        if source.path.is_empty() && source.chart.is_empty() && !source.r#ref.is_empty() {
            return Ok(Arc::new(Rendered { types: vec![SourceType::Reference], ..Default::default() }));
        }
        let key = self.request_key(request, source, revision).await?;
        if let Some(result) = self.recall(request, key).await {
            return Ok(result);
        }
        // Boxed, so that the far more common pass that ends above does not carry its state.
        Box::pin(self.render_anew(request, source, revision, key)).await
    }

    async fn recall(&self, request: &RenderRequest<'_>, key: Digest) -> Option<Arc<Rendered>> {
        let known = self.0.renders.known.get(&key).filter(|_| !request.hard)?;
        if let Some(then) = known.capabilities
            && then != Digest::of(&request.cluster.capabilities().await.ok()?)
        {
            return None;
        }
        self.0.renders.results.get(&known.plan).await
    }

    async fn render_anew(
        &self,
        request: &RenderRequest<'_>,
        source: &ApplicationSource,
        revision: &Revision,
        key: Digest,
    ) -> Result<Arc<Rendered>> {
        let caches = &self.0.renders;
        if let (true, Origin::Chart(registry)) = (request.hard, self.origin(source, request.access)?) {
            self.forget_chart(&registry, &source.chart, revision.as_str()).await;
        }
        let job = Job::new(self, request, source, revision).await?;
        let plan = job.plan().await?;
        let digest = plan.digest();
        if request.hard {
            caches.results.invalidate(&digest).await;
        } else if let Some(error) = caches.failures.get(&digest) {
            return Err(error);
        }
        let run = async {
            // The repository's own bound comes first, so that its queue holds none of the shared places.
            let parallelism = self.0.host.options.parallelism();
            let own = caches
                .running_by_repository
                .get_with(RepoId::of(&source.repo_url), || Arc::new(Semaphore::new(parallelism)));
            let _places = (own.acquire().await, caches.running.acquire().await);
            tracing::debug!(application = request.instance, "rendering");
            plan.run(&job).await.map(Arc::new).inspect_err(|error| {
                if matches!(error, Error::File { .. } | Error::TooLarge { .. } | Error::Deadline { .. }) {
                    caches.failures.insert(digest, error.clone());
                }
            })
        };
        let result = caches.results.try_get_with(digest, run).await?;
        caches.known.insert(key, Known { plan: digest, capabilities: job.capabilities_used() });
        Ok(result)
    }

    /// Stands for all that a plan is made from, but the cluster.
    async fn request_key(
        &self,
        request: &RenderRequest<'_>,
        source: &ApplicationSource,
        revision: &Revision,
    ) -> Result<Digest> {
        let state = match self.watched_files(request.generate_paths, source, revision, request.access).await? {
            Some(files) => files,
            None => Digest::of(revision),
        };
        let others = request.sources.iter().zip(request.revisions).filter(|(other, _)| !other.r#ref.is_empty());
        let lent: Vec<_> =
            others.map(|(other, revision)| (&other.r#ref, &other.repo_url, &other.chart, revision)).collect();
        let asker =
            (request.name, request.instance, request.namespace, request.settings.fingerprint, request.access.digest());
        Ok(Digest::of(&(serde_json::to_vec(source).unwrap_or_default(), state, lent, asker)))
    }

    /// Stands for the files that `manifest-generate-paths` names, if it names any.
    async fn watched_files(
        &self,
        annotation: &str,
        source: &ApplicationSource,
        revision: &Revision,
        access: &Access,
    ) -> Result<Option<Digest>> {
        let items = annotation.split(';').map(str::trim).filter(|item| !item.is_empty());
        let watched: Vec<_> = items
            .filter_map(|item| path::join(&source.path, item))
            .map(|item| (Glob::new(&item, Mode::Path).ok(), item))
            .collect();
        if watched.is_empty() || !matches!(self.origin(source, access)?, Origin::Git(_)) {
            return Ok(None);
        }
        let is_watched = |file: &str| {
            watched.iter().any(|(glob, item)| {
                file == item
                    || path::below(item, file).is_some()
                    || glob.as_ref().is_some_and(|glob| glob.matches(file))
            })
        };
        Ok(Some(self.source_tree(source, revision, access).await?.digest_where(is_watched)))
    }
}
