//! The AppProject: what a group of Applications may do.

use std::collections::BTreeMap;

use crate::{ApplicationDestination, Metadata};

records! {
    /// Limits what its Applications may deploy, from where, to where and when.
    AppProject {
        #[required] metadata: Metadata = "The object's name, labels and so on.",
        #[required] spec: AppProjectSpec = "The rules.",
        status: AppProjectStatus = "Kept by Argo CD's API server.",
    }

    /// A project's rules.
    AppProjectSpec {
        description: String = "What the project is for.",
        source_namespaces as sourceNamespaces: Vec<String> =
            "Namespaces besides the controller's whose Applications may use the project.",
        source_repos as sourceRepos: Vec<String> = "Globs of permitted repositories. A leading ! denies.",
        destinations: Vec<ApplicationDestination> = "Globs of permitted clusters and namespaces. A leading ! denies.",
        permit_only_project_scoped_clusters as permitOnlyProjectScopedClusters: bool =
            "Permit only clusters whose Secret names this project.",
        cluster_resource_whitelist as clusterResourceWhitelist: Vec<ClusterResourceRestrictionItem> =
            "Permitted cluster-scoped resources. Default: none.",
        cluster_resource_blacklist as clusterResourceBlacklist: Vec<ClusterResourceRestrictionItem> =
            "Denied cluster-scoped resources.",
        namespace_resource_whitelist as namespaceResourceWhitelist: Option<Vec<GroupKind>> =
            "Permitted namespaced kinds. Default: all.",
        namespace_resource_blacklist as namespaceResourceBlacklist: Vec<GroupKind> = "Denied namespaced kinds.",
        destination_service_accounts as destinationServiceAccounts: Vec<ApplicationDestinationServiceAccount> =
            "Whom a sync acts as, when impersonation is on.",
        sync_windows as syncWindows: Vec<SyncWindow> = "When syncs may run.",
        signature_keys as signatureKeys: Vec<SignatureKey> =
            "GnuPG keys, one of which must have signed what is synced.",
        source_integrity as sourceIntegrity: Option<SourceIntegrity> = "Signature rules by repository.",
        orphaned_resources as orphanedResources: Option<OrphanedResourcesMonitorSettings> =
            "Look for resources of no Application in the destination namespaces.",
        roles: Vec<ProjectRole> = "Roles in Argo CD's API server, which appset does not use.",
    }

    /// A pattern of kinds.
    GroupKind {
        #[required] group: String = "The API group, as a glob.",
        #[required] kind: String = "The kind, as a glob.",
    }

    /// A pattern of cluster-scoped resources.
    ClusterResourceRestrictionItem {
        #[required] group: String = "The API group, as a glob.",
        #[required] kind: String = "The kind, as a glob.",
        name: String = "The name, as a glob. Default: any.",
    }

    /// The service account for some destinations.
    ApplicationDestinationServiceAccount {
        #[required] server: String = "The cluster's URL, as a glob.",
        namespace: String = "The destination namespace, as a glob.",
        #[required] default_service_account as defaultServiceAccount: String =
            "The account, as name or namespace:name.",
    }

    /// A recurring period in which syncs are allowed or denied.
    SyncWindow {
        kind: String = "Either allow or deny.",
        schedule: String = "When it opens, as a cron expression.",
        duration: String = "How long it stays open, such as 1h30m.",
        time_zone as timeZone: String = "The schedule's time zone. Default UTC.",
        applications: Vec<String> = "Globs of the Application names that it covers.",
        namespaces: Vec<String> = "Globs of the destination namespaces that it covers.",
        clusters: Vec<String> = "Globs of the cluster names or URLs that it covers.",
        and_operator as andOperator: bool = "An Application must match every list that is given, not just one.",
        manual_sync as manualSync: bool = "A person may sync in spite of it.",
        sync_overrun as syncOverrun: bool = "A sync that began in time may finish.",
        description: String = "What it is for.",
    }

    /// A trusted GnuPG key.
    SignatureKey {
        #[required] key_id as keyID: String = "The key's id in hexadecimal.",
    }

    /// Signature rules by kind of source.
    SourceIntegrity {
        #[required] git: Option<SourceIntegrityGit> = "The rules for git.",
    }

    /// Signature rules for git.
    SourceIntegrityGit {
        #[required] policies: Vec<SourceIntegrityGitPolicy> = "The rules. At most one may match a repository.",
    }

    /// The signature rule of some repositories.
    SourceIntegrityGitPolicy {
        #[required] repos: Vec<SourceIntegrityGitPolicyRepo> = "The repositories.",
        #[required] gpg: Option<SourceIntegrityGitPolicyGPG> = "What must be signed, and by whom.",
    }

    /// A pattern of repositories.
    SourceIntegrityGitPolicyRepo {
        #[required] url: String = "A glob of URLs. A leading ! excludes.",
    }

    /// What must be signed, and by whom.
    SourceIntegrityGitPolicyGPG {
        #[required] mode: String = "One of none, head for the revision itself, and strict for its history too.",
        #[required] keys: Vec<String> = "The ids of the trusted keys.",
    }

    /// How resources of no Application are reported.
    OrphanedResourcesMonitorSettings {
        warn: Option<bool> = "Give the Application a warning condition.",
        ignore: Vec<OrphanedResourceKey> = "Resources that do not count.",
    }

    /// A pattern of resources.
    OrphanedResourceKey {
        group: String = "The API group, as a glob.",
        kind: String = "The kind, as a glob. Default: any.",
        name: String = "The name, as a glob. Default: any.",
    }

    /// A role in Argo CD's API server.
    ProjectRole {
        #[required] name: String = "Its name.",
        description: String = "What it is for.",
        policies: Vec<String> = "Its permissions.",
        groups: Vec<String> = "The single sign-on groups that have it.",
        jwt_tokens as jwtTokens: Vec<JWTToken> = "The tokens issued for it.",
    }

    /// A token issued for a role.
    JWTToken {
        id: String = "Its identifier.",
        #[required] iat: i64 = "When it was issued, in Unix seconds.",
        exp: i64 = "When it expires, in Unix seconds.",
    }

    /// The tokens of one role.
    JWTTokens {
        items: Vec<JWTToken> = "The tokens.",
    }

    /// Kept by Argo CD's API server.
    AppProjectStatus {
        jwt_tokens_by_role as jwtTokensByRole: BTreeMap<String, JWTTokens> = "The tokens issued for each role.",
    }
}
