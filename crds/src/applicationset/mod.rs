//! The ApplicationSet: Applications made from a template and rows of parameters.

mod generator;
mod provider;

use std::collections::BTreeMap;

pub use generator::*;
pub use provider::*;
use serde_json::Value;

use crate::{ApplicationSpec, HealthStatus, IntOrString, Metadata, ResourceStatus};

records! {
    /// Keeps one Application for each row that its generators give.
    ApplicationSet {
        #[required] metadata: Metadata = "The object's name, labels and so on.",
        #[required] spec: ApplicationSetSpec = "The generators and the template.",
        status: ApplicationSetStatus = "What the controller last found and did.",
    }

    /// The generators and the template.
    ApplicationSetSpec {
        #[required] generators: Vec<ApplicationSetGenerator> = "Where the rows of parameters come from.",
        #[template] template: Value = "The Application to make of each row.",
        template_patch as templatePatch: Option<String> = "A template of YAML that is merged into each Application.",
        go_template as goTemplate: bool = "Use Go templates in place of plain {{key}} substitution.",
        go_template_options as goTemplateOptions: Vec<String> = "Options for Go templates, such as missingkey=error.",
        sync_policy as syncPolicy: Option<ApplicationSetSyncPolicy> = "What the set may do to its Applications.",
        strategy: Option<ApplicationSetStrategy> = "The order in which Applications sync and are deleted.",
        preserved_fields as preservedFields: Option<ApplicationPreservedFields> =
            "Metadata that others may set on the Applications.",
        ignore_application_differences as ignoreApplicationDifferences: Vec<ApplicationSetResourceIgnoreDifferences> =
            "Fields that others may change on the Applications.",
        apply_nested_selectors as applyNestedSelectors: bool = "Has no effect: nested selectors always apply.",
    }

    /// The known fields of a template.
    ApplicationSetTemplate {
        metadata: ApplicationSetTemplateMeta = "The Application's metadata.",
        spec: ApplicationSpec = "The Application's spec.",
    }

    /// The metadata of a generated Application.
    ApplicationSetTemplateMeta {
        name: String = "Its name.",
        namespace: String = "Has no effect: it is made in the set's namespace.",
        labels: BTreeMap<String, String> = "Its labels.",
        annotations: BTreeMap<String, String> = "Its annotations.",
        finalizers: Vec<String> = "Its finalizers.",
    }

    /// What a set may do to its Applications.
    ApplicationSetSyncPolicy {
        applications_sync as applicationsSync: Option<String> =
            "One of sync, create-only, create-update and create-delete.",
        preserve_resources_on_deletion as preserveResourcesOnDeletion: bool =
            "Deleting an Application leaves its resources in the cluster.",
    }

    /// Metadata that a set leaves as it finds it.
    ApplicationPreservedFields {
        annotations: Vec<String> = "The keys of annotations.",
        labels: Vec<String> = "The keys of labels.",
    }

    /// Fields that a set leaves as it finds them.
    ApplicationSetResourceIgnoreDifferences {
        name: String = "Only on the Application of this name.",
        json_pointers as jsonPointers: Vec<String> = "The fields, as JSON pointers.",
        jq_path_expressions as jqPathExpressions: Vec<String> = "The fields, as jq paths.",
    }

    /// The order in which a set's Applications sync and are deleted.
    ApplicationSetStrategy {
        r#type as type: String = "AllAtOnce or RollingSync.",
        rolling_sync as rollingSync: Option<ApplicationSetRolloutStrategy> = "The steps of a RollingSync.",
        deletion_order as deletionOrder: String = "AllAtOnce, or Reverse for the last step first.",
    }

    /// A sync in steps.
    ApplicationSetRolloutStrategy {
        steps: Vec<ApplicationSetRolloutStep> = "Each step begins when the one before is Healthy.",
    }

    /// One step of a rolling sync.
    ApplicationSetRolloutStep {
        match_expressions as matchExpressions: Vec<ApplicationMatchExpression> =
            "Conditions on labels that choose the step's Applications.",
        max_update as maxUpdate: Option<IntOrString> = "How many of them sync at once, as a number or a percentage.",
    }

    /// A condition on one label of an Application.
    ApplicationMatchExpression {
        key: String = "The label.",
        operator: String = "In or NotIn.",
        values: Vec<String> = "The values.",
    }

    /// What the controller last found and did.
    ApplicationSetStatus {
        conditions: Vec<ApplicationSetCondition> = "Whether the last pass worked, and why not.",
        health: Option<HealthStatus> = "The set's health, from its conditions.",
        resources: Vec<ResourceStatus> = "The set's Applications, up to a limit.",
        resources_count as resourcesCount: i64 = "How many Applications it has.",
        application_status as applicationStatus: Vec<ApplicationSetApplicationStatus> =
            "Each Application's place in a rolling sync.",
    }

    /// One aspect of a set's state.
    ApplicationSetCondition {
        #[required] r#type as type: String = "Which aspect, such as ErrorOccurred.",
        #[required] status: String = "True, False or Unknown.",
        #[required] reason: String = "Why, in one word.",
        #[required] message: String = "Why, in full.",
        last_transition_time as lastTransitionTime: Option<String> = "When it last changed.",
    }

    /// An Application's place in a rolling sync.
    ApplicationSetApplicationStatus {
        #[required] application: String = "The Application's name.",
        #[required] step: String = "The number of its step, from 1.",
        #[required] status: ProgressiveSyncStatusCode = "Waiting, Pending, Progressing or Healthy.",
        #[required] message: String = "Why.",
        #[required] target_revisions as targetRevisions: Vec<String> = "The revisions that it is to reach.",
        last_transition_time as lastTransitionTime: Option<String> = "When status last changed.",
    }
}

codes! {
    /// How far an Application has come in a rolling sync.
    ProgressiveSyncStatusCode {
        Waiting = "It has changes, and its turn has not come.",
        Pending = "Its turn has come.",
        Progressing = "Its sync has begun.",
        Healthy = "It is Synced and Healthy.",
    }
}
