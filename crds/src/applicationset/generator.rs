//! The generators.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{PullRequestGenerator, SCMProviderGenerator};
use crate::LabelSelector;

records! {
    /// A source of rows, at any depth of nesting.
    ApplicationSetGenerator {
        list: Option<ListGenerator> = "Rows written out here.",
        clusters: Option<ClusterGenerator> = "A row for each known cluster.",
        git: Option<GitGenerator> = "A row for each folder or file in a repository.",
        matrix: Option<MatrixGenerator> = "Every combination of two generators' rows.",
        merge: Option<MergeGenerator> = "One generator's rows, overridden by others'.",
        scm_provider as scmProvider: Option<SCMProviderGenerator> = "A row for each repository of an organisation.",
        pull_request as pullRequest: Option<PullRequestGenerator> = "A row for each open pull request.",
        cluster_decision_resource as clusterDecisionResource: Option<DuckTypeGenerator> =
            "A row for each cluster that another resource's status lists.",
        plugin: Option<PluginGenerator> = "Rows from an HTTP service.",
        selector: Option<LabelSelector> = "Keeps only the rows whose parameters match.",
    }

    /// Rows written out in the set.
    ListGenerator {
        elements: Vec<Value> = "The rows.",
        elements_yaml as elementsYaml: String = "More rows, as YAML text.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// A row for each known cluster.
    ClusterGenerator {
        selector: LabelSelector = "Chooses clusters by the labels of their Secrets.",
        flat_list as flatList: bool = "Give one row that lists all the clusters.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// A row for each folder or file in a repository.
    GitGenerator {
        #[required] repo_url as repoURL: String = "The repository.",
        #[required] revision: String = "A branch, tag or commit.",
        directories: Vec<GitGeneratorItem> = "Patterns of folders.",
        files: Vec<GitGeneratorItem> = "Patterns of YAML or JSON files, whose content becomes parameters.",
        path_param_prefix as pathParamPrefix: String = "A prefix for the path parameters.",
        requeue_after_seconds as requeueAfterSeconds: Option<i64> = "Seconds between polls.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// A pattern of folders or files.
    GitGeneratorItem {
        #[required] path: String = "The pattern.",
        exclude: bool = "Leave out what it matches.",
    }

    /// Every combination of two generators' rows.
    MatrixGenerator {
        #[required] generators: Vec<ApplicationSetGenerator> =
            "The two generators. The second may use the first's parameters.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// One generator's rows, overridden by others'.
    MergeGenerator {
        #[required] generators: Vec<ApplicationSetGenerator> = "The base generator, then the overriding ones.",
        #[required] merge_keys as mergeKeys: Vec<String> = "The parameters by which rows are paired.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// A row for each cluster that another resource's status lists.
    DuckTypeGenerator {
        #[required] config_map_ref as configMapRef: String =
            "The ConfigMap that names the resource's kind and status fields.",
        name: String = "The resource's name.",
        label_selector as labelSelector: LabelSelector = "Chooses resources by label, in place of name.",
        requeue_after_seconds as requeueAfterSeconds: Option<i64> = "Seconds between polls.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// Rows from an HTTP service.
    PluginGenerator {
        #[required] config_map_ref as configMapRef: PluginConfigMapRef =
            "The ConfigMap with the service's address and token.",
        input: PluginInput = "What to send it.",
        requeue_after_seconds as requeueAfterSeconds: Option<i64> = "Seconds between polls.",
        values: BTreeMap<String, String> = "More parameters, under values.",
        #[template] template: Value = "Overrides the set's template for these rows.",
    }

    /// Names a plugin's ConfigMap.
    PluginConfigMapRef {
        #[required] name: String = "The ConfigMap's name.",
    }

    /// What a plugin is sent.
    PluginInput {
        parameters: BTreeMap<String, Value> = "Any values, by name.",
    }
}
