//! `appset check`.

use crate::compare::samples::widget_crd;
use crate::harness::*;

/// `subject: message` of each finding on this topic.
fn found(report: &Value, topic: &str) -> String {
    let findings = items(&report["findings"]).iter().filter(|finding| finding["topic"] == topic);
    findings
        .map(|finding| format!("{}: {}\n", finding["subject"].as_str().unwrap(), finding["message"].as_str().unwrap()))
        .collect()
}

fn check(t: &Bed, flags: &[&str]) -> Value {
    serde_json::from_str(&t.appset(&["check", "-o", "json"]).args(flags).exits(1).stdout).unwrap()
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "not all of {parts:?} are in:\n{text}");
}

#[test]
fn it_is_ready_while_all_is_in_step_and_then_names_each_thing_that_is_not() {
    let t = Bed::start(&[]);
    let group = format!("{}.example.com", t.id);
    let secret = object("v1", "Secret", "login", json!({"stringData": {"password": "first-value"}}));
    let widget = object(&format!("{group}/v1"), "Widget", "first", json!({}));
    let one = |name| yaml(&[config_map(name, json!({"a": "1"}))]);
    let repo = Repo::with(&[
        ("healed/all.yaml", &yaml(&[secret, widget_crd(&group), widget])),
        ("unhealed/all.yaml", &one("unhealed")),
    ]);
    let template = t.application("{{name}}", &repo, "{{name}}");
    t.apply(&application_set("all", &[list_of(&["healed"])], &template));
    t.apply(&merged(
        t.application("unhealed", &repo, "unhealed"),
        json!({"spec": {"syncPolicy": {"automated": {"selfHeal": false}}}}),
    ));
    t.synced("healed");
    t.synced("unhealed");
    t.kill();
    assert_mentions(&t.appset(&["check"]).ok(), &["Ready. Applications checked: 2. ApplicationSets: 1.", &group]);

    t.hub.patch("Secret", &t.target, "login", json!({"stringData": {"password": "second-value"}}));
    t.hub.patch("ConfigMap", &t.target, "unhealed", json!({"data": {"a": "2"}}));
    t.hub.patch(&format!("Widget.{group}"), &t.target, "first", json!({"status": {"phase": "Up"}}));
    t.apply(&merged(
        t.application("plugged", &repo, "healed"),
        json!({"spec": {"source": {"plugin": {"name": "sops"}}}}),
    ));
    t.apply(&application_set(
        "all",
        &[list_of(&["healed", "next"])],
        &merged(template, json!({"spec": {"revisionHistoryLimit": 3}})),
    ));
    let state =
        || [t.hub.list("Application", &t.id), t.hub.list("ApplicationSet", &t.id), t.hub.list("Secret", &t.target)];
    let before = state();
    let report = check(&t, &[]);
    assert_mentions(&found(&report, "would-sync"), &["/healed: Synced now", "change Secret login"]);
    assert_mentions(&found(&report, "would-differ"), &["/unhealed", "change ConfigMap unhealed"]);
    assert_mentions(
        &found(&report, "would-generate"),
        &["would create next", "would update healed at /spec/revisionHistoryLimit"],
    );
    assert_mentions(&found(&report, "error"), &["/plugged", "plugin"]);
    assert_mentions(&found(&report, "health"), &[&format!("Widget.{group}")]);
    assert_eq!(state(), before);

    let denied = found(&check(&t, &["--service-account=nobody"]), "permission");
    assert_mentions(
        &denied,
        &["applications.argoproj.io in", &format!("cannot create, delete, patch secrets in {}", t.target)],
    );
    assert_eq!(found(&check(&t, &["--service-account=controller"]), "permission"), "");
    let limited = t.file("limited.kubeconfig", &t.hub.kubeconfig(&t.hub.token(&t.id, "nobody"), &t.id));
    assert_mentions(
        &found(&check(&t, &["--kubeconfig", limited.to_str().unwrap()]), "permission"),
        &["nothing else was checked"],
    );
}

#[test]
fn it_names_a_missing_crd_and_the_field_that_a_stale_one_drops() {
    let t = Bed::on(Cluster::private());
    let policy = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/syncPolicy";
    let removals = ["properties/managedNamespaceMetadata", "x-kubernetes-preserve-unknown-fields"];
    let patch = removals.map(|field| json!({"op": "remove", "path": format!("{policy}/{field}")}));
    t.hub.patch("CustomResourceDefinition", "", "applications.argoproj.io", json!(patch));
    t.hub.delete("CustomResourceDefinition", "", "applicationsets.argoproj.io");
    until("it is gone", || t.hub.get("CustomResourceDefinition", "", "applicationsets.argoproj.io").is_null());
    let expected = ["drops spec.syncPolicy.managedNamespaceMetadata;", "applicationsets.argoproj.io: not installed"];
    assert_mentions(&found(&check(&t, &[]), "crd"), &expected);
}

#[test]
fn without_a_cluster_it_fails_with_status_two() {
    assert_mentions(&appset(&["check"]).exits(2).stderr, &["error: "]);
}
