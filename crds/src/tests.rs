use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::*;

fn read<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

#[test]
fn null_unknown_fields_and_unknown_codes_all_decode() {
    let app: Application = read(json!({
        "metadata": {"labels": {"team": null, "tier": ""}},
        "spec": {"project": null, "sources": [null], "syncPolicy": {"automated": null}, "novelty": {"a": [1]}},
        "status": {"sync": {"status": "Drifting"}, "health": null},
    }));
    assert_eq!(json!(app.metadata.labels), json!({"tier": ""}));
    assert_eq!((app.spec.project_name(), app.spec.sources.len(), app.spec.automated()), ("default", 1, None));
    assert_eq!(app.status.sync.status, SyncStatusCode::Unknown);
}

#[test]
fn a_wrong_type_is_reported_with_its_path() {
    let text = r#"{"spec": {"source": {"helm": {"skipCrds": "yes"}}}}"#;
    let error = serde_json::from_str::<Application>(text).unwrap_err().to_string();
    assert_eq!(
        error,
        r#".spec.source.helm.skipCrds: invalid type: string "yes", expected a boolean at line 1 column 47"#
    );
}

#[test]
fn required_fields_are_written_even_when_empty_and_others_are_not() {
    let result =
        ResourceResult { kind: "Namespace".into(), hook_phase: Some(OperationPhase::Running), ..Default::default() };
    let expected =
        json!({"group": "", "version": "", "kind": "Namespace", "namespace": "", "name": "", "hookPhase": "Running"});
    assert_eq!(json!(result), expected);
    let policy = json!({"automated": {"prune": false}, "retry": {}});
    assert_eq!(json!(read::<SyncPolicy>(policy.clone())), policy);
}

#[test]
fn the_hydrator_wins_over_sources_which_win_over_source() {
    let mut spec = json!({"source": {"repoURL": "one"}});
    let first = |spec: &Value| read::<ApplicationSpec>(spec.clone()).effective_sources()[0].repo_url.clone();
    assert_eq!(first(&spec), "one");
    spec["sources"] = json!([{"repoURL": "several"}]);
    assert_eq!(first(&spec), "several");
    spec["sourceHydrator"] = json!({"drySource": {"repoURL": "dry"}});
    assert_eq!(first(&spec), "dry");
}

#[test]
fn unknown_fields_are_found_in_templates_and_nested_generators_but_not_in_free_form_ones() {
    let set = json!({"kind": "ApplicationSet", "spec": {
        "generators": [{"matrix": {"generators": [{"cluster": {}}, {"list": {"elements": [{"any": 1}]}}]}}],
        "template": {"spec": {"source": {"helm": {"valuesObject": {"any": 1}}, "repoUrl": "x"}, "syncOptions": [], "zzz": 1}},
    }});
    let found: Vec<_> = unknown_fields(&set).iter().map(ToString::to_string).collect();
    let expected = [
        "unknown field spec.generators[0].matrix.generators[0].cluster (did you mean clusters?)",
        "unknown field spec.template.spec.source.repoUrl (did you mean repoURL?)",
        "unknown field spec.template.spec.syncOptions (did you mean syncPolicy.syncOptions?)",
        "unknown field spec.template.spec.zzz",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_selector_needs_all_its_terms_and_a_malformed_one_is_an_error_whatever_the_labels() {
    let labels = BTreeMap::from([("env".to_owned(), "prod".to_owned())]);
    let matches = |key, operator, values: &[&str]| {
        let term = json!({"key": key, "operator": operator, "values": values});
        read::<LabelSelector>(json!({"matchLabels": {"env": "prod"}, "matchExpressions": [term]})).matches(&labels).ok()
    };
    assert_eq!(matches("env", "In", &["dev", "prod"]), Some(true));
    assert_eq!(matches("env", "NotIn", &["prod"]), Some(false));
    assert_eq!(matches("tier", "NotIn", &["web"]), Some(true));
    assert_eq!(matches("tier", "Exists", &[]), Some(false));
    assert_eq!(matches("tier", "DoesNotExist", &[]), Some(true));
    assert_eq!([matches("env", "In", &[]), matches("env", "Exists", &["a"]), matches("env", "in", &["a"])], [None; 3]);
}
