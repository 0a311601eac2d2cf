//! The Application: what to deploy, and where.

mod hydrator;
mod operation;
mod source;
mod status;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use hydrator::*;
pub use operation::*;
pub use source::*;
pub use status::*;

use crate::{Metadata, names};

records! {
    /// Keeps a cluster's resources equal to the manifests of one or more sources.
    Application {
        #[required] metadata: Metadata = "The object's name, labels and so on.",
        #[required] spec: ApplicationSpec = "What to deploy, where, and when.",
        operation: Option<Operation> = "A sync that has been asked for and has not finished.",
        status: ApplicationStatus = "What the controller last found and did.",
    }

    /// What to deploy, where, and when.
    ApplicationSpec {
        #[required] project: String = "The AppProject whose rules apply. Empty means default.",
        source: Option<ApplicationSource> = "Where the manifests come from. Ignored when sources is set.",
        sources: Vec<ApplicationSource> = "Several sources, whose manifests are put together.",
        source_hydrator as sourceHydrator: Option<SourceHydrator> =
            "Renders a source into a branch, and deploys from that branch.",
        #[required] destination: ApplicationDestination = "The cluster and namespace to deploy to.",
        sync_policy as syncPolicy: Option<SyncPolicy> = "When and how to sync.",
        ignore_differences as ignoreDifferences: Vec<ResourceIgnoreDifferences> =
            "Fields whose live value may differ from the manifest.",
        info: Vec<Info> = "Notes for people, such as links.",
        revision_history_limit as revisionHistoryLimit: Option<i64> =
            "How many past syncs status.history keeps. Default 10.",
    }

    /// A cluster, by server or by name, and a namespace in it.
    ApplicationDestination {
        server: String = "The URL of the cluster's API server.",
        name: String = "The cluster's name, in place of server.",
        namespace: String = "The namespace of the resources that name none.",
    }

    /// When and how to sync.
    SyncPolicy {
        automated: Option<SyncPolicyAutomated> = "Sync without being asked.",
        sync_options as syncOptions: Vec<String> = "Options for every sync, such as CreateNamespace=true.",
        retry: Option<RetryStrategy> = "What to do when a sync fails.",
        managed_namespace_metadata as managedNamespaceMetadata: Option<ManagedNamespaceMetadata> =
            "Metadata for the destination namespace, under CreateNamespace=true.",
    }

    /// What an automatic sync may do.
    SyncPolicyAutomated {
        enabled: Option<bool> = "Set to false to stop automatic syncs and keep these settings.",
        prune: Option<bool> = "Delete resources that have left the source.",
        self_heal as selfHeal: Option<bool> = "Undo changes made in the cluster.",
        allow_empty as allowEmpty: Option<bool> = "Prune even when no resource would remain.",
    }

    /// Metadata for the destination namespace.
    ManagedNamespaceMetadata {
        labels: BTreeMap<String, String> = "Labels to keep on the namespace.",
        annotations: BTreeMap<String, String> = "Annotations to keep on the namespace.",
    }

    /// Fields of some resources that are left out of the comparison.
    ResourceIgnoreDifferences {
        group: String = "The resources' API group, as a glob.",
        #[required] kind: String = "Their kind, as a glob.",
        name: String = "Only the resource of this name.",
        namespace: String = "Only resources in this namespace.",
        json_pointers as jsonPointers: Vec<String> = "The fields, as JSON pointers.",
        jq_path_expressions as jqPathExpressions: Vec<String> = "The fields, as jq paths.",
        managed_fields_managers as managedFieldsManagers: Vec<String> =
            "Field managers, all of whose fields are ignored.",
    }

    /// A note for people.
    Info {
        #[required] name: String = "Its title.",
        #[required] value: String = "Its text.",
    }
}

impl ApplicationSpec {
    /// The sources that are deployed: the hydrator's sync source, else `sources`, else `source`.
    pub fn effective_sources(&self) -> Cow<'_, [ApplicationSource]> {
        match &self.source_hydrator {
            Some(hydrator) => Cow::Owned(vec![hydrator.synced()]),
            None if self.sources.is_empty() => Cow::Borrowed(self.source.as_slice()),
            None => Cow::Borrowed(&self.sources),
        }
    }

    /// Whether a status uses the plural fields, `sources` and `revisions`.
    pub fn has_multiple_sources(&self) -> bool {
        self.source_hydrator.is_none() && !self.sources.is_empty()
    }

    /// The name of the AppProject.
    pub fn project_name(&self) -> &str {
        if self.project.is_empty() { names::DEFAULT_PROJECT } else { &self.project }
    }

    /// The policy of automatic syncs, if they are on.
    pub fn automated(&self) -> Option<&SyncPolicyAutomated> {
        self.sync_policy.as_ref()?.automated.as_ref().filter(|automated| automated.enabled != Some(false))
    }

    /// The options for every sync.
    pub fn sync_options(&self) -> &[String] {
        self.sync_policy.as_ref().map_or(&[], |policy| &policy.sync_options)
    }
}
