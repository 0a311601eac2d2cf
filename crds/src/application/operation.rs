//! A sync: the request, its progress and its result.

use super::{ApplicationSource, Info, ManagedNamespaceMetadata};

records! {
    /// A request to sync.
    Operation {
        sync: Option<SyncOperation> = "What to sync.",
        #[always] initiated_by as initiatedBy: OperationInitiator = "Who asked.",
        #[always] retry: RetryStrategy = "What to do when it fails.",
        info: Vec<Info> = "Notes for people.",
    }

    /// Who asked for a sync.
    OperationInitiator {
        username: String = "The user's name.",
        automated: bool = "A controller asked, not a person.",
    }

    /// What to do when a sync fails.
    RetryStrategy {
        limit: i64 = "How many times to try again. Negative means for ever.",
        backoff: Option<Backoff> = "How long to wait between tries.",
        refresh: bool = "Take the newest revision on each try.",
    }

    /// Growing waits between tries.
    Backoff {
        duration: String = "The first wait, as a duration or in seconds. Default 5s.",
        factor: Option<i64> = "What each wait is multiplied by. Default 2.",
        max_duration as maxDuration: String = "The longest wait. Default 3m.",
    }

    /// What to sync.
    SyncOperation {
        revision: String = "The revision, in place of the source's targetRevision.",
        revisions: Vec<String> = "The revision of each of several sources.",
        source: Option<ApplicationSource> = "A source in place of the spec's, as in a rollback.",
        sources: Vec<ApplicationSource> = "Sources in place of the spec's.",
        manifests: Vec<String> = "Manifests to apply in place of any source's.",
        resources: Vec<SyncOperationResource> = "Only these resources.",
        prune: bool = "Delete resources that have left the source.",
        dry_run as dryRun: bool = "Check everything and change nothing.",
        sync_options as syncOptions: Vec<String> = "Options such as CreateNamespace=true.",
        sync_strategy as syncStrategy: Option<SyncStrategy> = "Whether hooks run.",
        auto_heal_attempts_count as autoHealAttemptsCount: i64 = "How many self-heals in a row this makes.",
    }

    /// One resource of a partial sync.
    SyncOperationResource {
        group: String = "Its API group.",
        #[required] kind: String = "Its kind.",
        namespace: String = "Its namespace.",
        #[required] name: String = "Its name.",
    }

    /// Whether hooks run.
    SyncStrategy {
        apply: Option<SyncStrategyApply> = "Apply the resources and run no hooks.",
        hook: Option<SyncStrategyApply> = "Apply the resources and run hooks. The default.",
    }

    /// How resources are applied.
    SyncStrategyApply {
        force: bool = "Delete and create a resource that cannot be patched.",
    }

    /// The progress or outcome of a sync.
    OperationState {
        #[required] operation: Operation = "The request.",
        #[required] phase: OperationPhase = "Running, Terminating, Succeeded, Failed or Error.",
        message: String = "What it is waiting for, or how it ended.",
        #[required] started_at as startedAt: Option<String> = "When it began.",
        finished_at as finishedAt: Option<String> = "When it ended.",
        retry_count as retryCount: i64 = "How many times it has been tried again.",
        sync_result as syncResult: Option<SyncOperationResult> = "What it has done.",
    }

    /// What a sync has done.
    SyncOperationResult {
        #[required] revision: String = "The revision that it deploys.",
        revisions: Vec<String> = "The revision of each of several sources.",
        source: ApplicationSource = "The source that it deploys.",
        sources: Vec<ApplicationSource> = "The sources that it deploys.",
        resources: Vec<ResourceResult> = "The outcome for each resource and hook.",
        managed_namespace_metadata as managedNamespaceMetadata: Option<ManagedNamespaceMetadata> =
            "The namespace metadata that it applies.",
    }

    /// The outcome of a sync for one resource or hook.
    ResourceResult {
        #[required] group: String = "Its API group.",
        #[required] version: String = "Its API version.",
        #[required] kind: String = "Its kind.",
        #[required] namespace: String = "Its namespace.",
        #[required] name: String = "Its name.",
        status: Option<ResultCode> = "Synced, SyncFailed, Pruned or PruneSkipped.",
        message: String = "What happened to it.",
        hook_type as hookType: String = "The kind of hook, if it is one.",
        hook_phase as hookPhase: Option<OperationPhase> = "How far it has come.",
        sync_phase as syncPhase: String = "PreSync, Sync, PostSync or SyncFail.",
        images: Vec<String> = "The container images that it names.",
    }
}

codes! {
    /// How far a sync or a hook has come.
    OperationPhase {
        Running = "It is under way.",
        Terminating = "It has been told to stop.",
        Succeeded = "It did all that it had to.",
        Failed = "A resource or hook failed.",
        Error = "It could not be carried out.",
    }

    /// What a sync did to a resource.
    ResultCode {
        SyncFailed = "It could not be applied or pruned.",
        Synced = "It was applied.",
        Pruned = "It was deleted.",
        PruneSkipped = "It has left the source but was kept.",
    }
}

impl OperationPhase {
    /// Whether it has ended, well or badly.
    pub fn is_completed(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Error)
    }
}
