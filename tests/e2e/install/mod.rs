//! The manifests in `deploy/`: each variant runs the controller under its own service account.

use appset_formats::yaml::{Limits, documents};
use serde_json::{Value, json};

use crate::harness::*;
use crate::operations::{plain, present};

/// Applies a variant to the test's namespace, and runs its container's arguments as its service account.
fn install(t: &Bed, variant: &str) -> Controller {
    let overlay = json!({
        "namespace": t.id,
        "namePrefix": format!("{}-", t.id),
        "resources": [variant],
        "replacements": [{
            "source": {"kind": "Deployment", "fieldPath": "metadata.namespace"},
            "targets": [{"select": {"kind": "Secret"}, "fieldPaths": ["stringData.namespaces"]}],
        }],
    });
    t.run("cp", &["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/deploy"), "."]).ok();
    t.file("deploy/kustomization.yaml", &overlay.to_string());
    let built = t.run("kustomize", &["build", "deploy"]).ok();
    t.hub.patch(
        "Namespace",
        "",
        &t.id,
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/warn": "restricted"}}}),
    );
    t.run("kubectl", &["apply", "--warnings-as-errors", "-f", "-"]).stdin(&built).ok();

    let objects = documents(&built, &Limits::default()).unwrap();
    let pod = &objects.iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"]["spec"];
    let container = &pod["containers"][0];
    let args: Vec<_> = items(&container["args"]).iter().map(|arg| arg.as_str().unwrap()).collect();
    let token = t.hub.token(&t.id, pod["serviceAccountName"].as_str().unwrap());
    let kubeconfig = t.file("installed.kubeconfig", &t.hub.kubeconfig(&token, &t.id));
    assert_eq!(args[0], "controller");
    let controller = t.spawn(t.controller_command(&args[1..]).env("KUBECONFIG", kubeconfig));
    for probe in ["livenessProbe", "readinessProbe"] {
        until_eq(|| controller.get(container[probe]["httpGet"]["path"].as_str().unwrap()).0, 200);
    }
    controller
}

/// Whether the installed service account may do this.
fn may(t: &Bed, request: &[&str]) -> bool {
    let account = format!("--as=system:serviceaccount:{0}:{0}-appset", t.id);
    t.run("kubectl", &["auth", "can-i", &account]).args(request).output().stdout.trim() == "yes"
}

/// A set with one Application, `web`, that deploys a ConfigMap to [`Bed::target`].
fn generate(t: &Bed) -> Repo {
    let repo = Repo::with(&[("app/all.yaml", &yaml(&[plain("one")]))]);
    t.apply(&application_set("set", &[list_of(&["web"])], &t.application("{{name}}", &repo, "app")));
    repo
}

#[track_caller]
fn was_never_refused(t: &Bed, controller: &Controller) {
    let refused: Vec<_> = t.requests_to(&t.hub).into_iter().filter(|request| request.code == 403).collect();
    assert!(refused.is_empty() && !controller.log().contains("forbidden"), "{refused:?}");
}

fn deploys_and_deletes(t: &Bed) {
    let _repo = generate(t);
    t.synced("web");
    assert_eq!(t.live("ConfigMap", "one")["data"]["v"], "1");
    t.delete("ApplicationSet", "set");
    until_eq(|| t.apps().len(), 0);
    assert_eq!(t.live("ConfigMap", "one"), Value::Null);
}

#[test]
fn the_base_deploys_anywhere() {
    let t = Bed::new();
    let controller = install(&t, "base");
    deploys_and_deletes(&t);
    was_never_refused(&t, &controller);
}

#[test]
fn the_namespace_variant_deploys_to_its_own_namespace_and_has_no_right_outside() {
    let mut t = Bed::new();
    t.target = t.id.clone();
    let controller = install(&t, "namespace");
    deploys_and_deletes(&t);
    was_never_refused(&t, &controller);
    assert!(may(&t, &["list", "secrets"]) && !may(&t, &["list", "secrets", "-n", "default"]));
    assert!(!may(&t, &["list", "namespaces", "--all-namespaces"]));
}

#[test]
fn the_applicationset_variant_manages_applications_and_can_deploy_nothing() {
    let t = Bed::new();
    let controller = install(&t, "applicationset");
    let _repo = generate(&t);
    until_eq(|| t.set("set")["status"]["resources"][0]["name"].clone(), "web");
    t.patch("ApplicationSet", "set", json!({"spec": {"generators": [list_of(&["next"])]}}));
    until("the first is deleted", || t.app("web")["metadata"]["deletionTimestamp"].is_string());
    until("it is told of", || !t.events("set").is_empty());
    was_never_refused(&t, &controller);
    assert_eq!(present(&t, "ConfigMap"), [""; 0]);
    assert!(may(&t, &["create", "applications"]) && !may(&t, &["create", "configmaps"]));
}
