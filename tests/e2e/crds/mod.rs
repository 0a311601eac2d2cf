//! The CustomResourceDefinitions, on a real API server.

use std::path::Path;

use appset_formats::yaml::to_string;

use crate::harness::*;

/// Checks that a checked-in file is what the code generates. With `APPSET_REWRITE` set, it is written first.
#[track_caller]
pub fn is_current(path: &str, generated: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("APPSET_REWRITE").is_some() {
        std::fs::write(&file, generated).unwrap();
    }
    let current = std::fs::read_to_string(file).is_ok_and(|text| text == generated);
    assert!(current, "{path} is out of date; run: APPSET_REWRITE=1 cargo test --test e2e generated_");
}

#[test]
fn generated_definitions_are_checked_in() {
    for definition in appset_crds::definitions() {
        let singular = definition["spec"]["names"]["singular"].as_str().unwrap();
        let text = format!("# Generated from crds/src. Do not edit.\n{}", to_string(&definition));
        is_current(&format!("crds/{singular}.yaml"), &text);
    }
}

#[test]
fn the_definitions_fit_a_client_side_apply_and_explain_their_fields() {
    let t = Bed::new();
    let definitions = appset(&["crds"]).ok();
    let applied = t.run("kubectl", &["apply", "--dry-run=server", "-o", "json", "-f", "-"]).stdin(&definitions).ok();
    let applied: Value = serde_json::from_str(&applied).unwrap();
    assert_eq!(items(&applied["items"]).len(), 3);
    // The server publishes a schema some time after it has begun to serve the kind.
    until("the schema is published", || {
        let schemas = t.hub.call("GET", "/openapi/v3/apis/argoproj.io/v1alpha1", "", &Value::Null);
        schemas.is_ok_and(|found| found["components"]["schemas"]["io.argoproj.v1alpha1.ApplicationSet"].is_object())
    });
    let explained = t.run("kubectl", &["explain", "appset.spec.template.spec.syncPolicy.automated.selfHeal"]).ok();
    assert!(explained.contains("Undo changes made in the cluster"), "{explained}");
}

#[test]
fn unknown_empty_and_null_fields_survive_at_every_depth() {
    let t = Bed::new();
    let spec = json!({
        "project": "default",
        "novelty": {"list": [null, {}], "nothing": null},
        "destination": {"name": null, "novelty": true},
        "sources": [{"repoURL": "x", "helm": {"novelty": [], "valuesObject": {"off": null}}, "directory": {}}],
        "syncPolicy": {"automated": null, "managedNamespaceMetadata": {"labels": {"gone": null}, "novelty": 1}},
    });
    let template = json!({"metadata": {"name": "a", "novelty": ""}, "spec": spec});
    let list = json!({"list": {"elements": [{"a": null}], "template": {"spec": {"novelty": null}}}});
    let nest = |kind: &str, inner: &Value| json!({kind: {"generators": [inner, {"novelty": {}}], "mergeKeys": ["a"]}});
    let generators = [nest("matrix", &nest("merge", &nest("matrix", &list))), list];
    let set = json!({"generators": generators, "template": template});

    for (kind, spec) in [("Application", spec), ("ApplicationSet", set)] {
        let sent = object("argoproj.io/v1alpha1", kind, "whole", json!({"spec": spec}));
        let path = t.hub.path(kind, &t.id, "").unwrap();
        t.hub.call("POST", &path, "application/json", &sent).unwrap();
        assert_eq!(t.get(kind, "whole")["spec"], spec);
    }
}

#[test]
fn a_missing_or_mistyped_field_is_refused_by_name() {
    let t = Bed::new();
    let specs = [
        (json!({"project": "default"}), "spec.destination"),
        (json!({"project": "default", "destination": {}, "syncPolicy": {"automated": true}}), "automated"),
    ];
    for (spec, field) in specs {
        let app = object("argoproj.io/v1alpha1", "Application", "wrong", json!({"spec": spec}));
        let refusal = t.hub.try_apply(&t.id, &app).unwrap_err();
        assert!(refusal.message.contains(field), "{}", refusal.message);
    }
}
