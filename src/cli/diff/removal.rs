//! Which of an Application's objects a prune or a cascade leaves, judged by their manifests alone.

use std::collections::BTreeSet;

use appset_crds::Application;
use appset_sync::options::effective;
use appset_sync::{ResourceKey, hook, object};
use serde_json::Value;

use super::set::cascades;
use crate::application::is_kept;
use crate::cli::render::expand::Node;

/// How the objects that an Application had would go.
pub enum Removal {
    /// It stays, and prunes what it no longer renders.
    Prune { options: Vec<String>, namespace: String, untouched: BTreeSet<ResourceKey> },
    /// It is deleted with its objects.
    Cascade { options: Vec<String> },
    /// It is deleted alone.
    Orphan,
}

impl Removal {
    pub fn by_sync_of(node: &Node) -> Self {
        let Application { spec, .. } = node.object.decode().unwrap_or_default();
        let namespace = spec.destination.namespace.clone();
        let passed_over = node.manifests.passed_over.iter().map(|manifest| key_in(&namespace, &manifest.value()));
        let is_managed = spec.sync_policy.as_ref().is_some_and(|policy| policy.managed_namespace_metadata.is_some());
        let managed = is_managed.then(|| ResourceKey::new("", "Namespace", &namespace, &namespace));
        Self::Prune {
            options: spec.sync_options().to_vec(),
            untouched: passed_over.chain(managed).collect(),
            namespace,
        }
    }

    pub fn by_deletion_of(node: &Node) -> Self {
        if !cascades(&node.object.value()) {
            return Self::Orphan;
        }
        let Application { spec, .. } = node.object.decode().unwrap_or_default();
        Self::Cascade { options: spec.sync_options().to_vec() }
    }

    pub fn spares(&self, manifest: &Value) -> bool {
        match self {
            Self::Prune { options, namespace, untouched } => {
                // Such a CRD is never marked as the Application's.
                let is_untracked = ResourceKey::of(manifest).is_crd() && object::namespace(manifest).is_empty();
                is_untracked
                    || hook::is_hook(manifest)
                    || effective(manifest, options, "Prune") == Some("false")
                    || untouched.contains(&key_in(namespace, manifest))
            }
            Self::Cascade { options } => is_kept(manifest, options),
            Self::Orphan => true,
        }
    }
}

/// With no cluster to tell which kinds have a namespace, every object gets the destination's unless it names one.
pub fn key_in(destination: &str, manifest: &Value) -> ResourceKey {
    let mut key = ResourceKey::of(manifest);
    if key.namespace.is_empty() {
        key.namespace = destination.into();
    }
    key
}
