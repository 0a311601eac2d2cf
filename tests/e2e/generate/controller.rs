//! Generators on the controller's caches.

use crate::harness::*;

fn idle(name: &str) -> Value {
    let source = json!({"repoURL": "https://git.example.invalid/app.git", "path": "app"});
    let spec = json!({"project": "default", "source": source, "destination": {"server": IN_CLUSTER}});
    object("argoproj.io/v1alpha1", "Application", name, json!({"spec": spec}))
}

#[test]
fn a_new_cluster_gets_its_applications_without_a_word_to_git() {
    let t = Bed::start(&["--only=applicationset", "--app-resync=3600"]);
    let repo = Repo::with(&[("apps/web/config.yaml", "app: web")]);
    let git =
        json!({"repoURL": repo.url, "revision": "main", "files": [{"path": "apps/*"}], "requeueAfterSeconds": 3600});
    let matrix = json!({"matrix": {"generators": [{"git": git}, {"clusters": {}}]}});
    t.apply(&application_set("fleet", &[matrix], &idle("{{app}}-{{name}}")));
    until_eq(|| t.apps(), ["web-in-cluster"]);
    let requests = repo.requests();
    t.apply(&argo_secret("cluster", "east", json!({"name": "east", "server": "https://east.example.invalid"})));
    until_eq(|| t.apps(), ["web-east", "web-in-cluster"]);
    assert_eq!(repo.requests(), requests);
}

#[test]
fn a_plugin_and_a_cluster_decision_read_their_objects_and_a_failure_deletes_nothing() {
    let t = Bed::start(&["--only=applicationset"]);
    let service = Mock::serve(|request| match request.header("authorization") {
        "Bearer right" => Response::json(&json!({"output": {"parameters": [{"name": "from-plugin"}]}})),
        _ => Response::new(403, ""),
    });
    let token = |value: &str| t.apply(&object("v1", "Secret", "shops", json!({"stringData": {"token": value}})));
    token("right");
    t.apply(&config_map("shops", json!({"baseUrl": service.url, "token": "$shops:token"})));
    // Any custom resource with a list in its status will do, and an Application is at hand.
    let kind = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "applications", "statusListKey": "resources", "matchKey": "name"});
    t.apply(&config_map("decisions", kind));
    t.apply(&merged(idle("decision"), json!({"status": {"resources": [{"name": "in-cluster"}, {"name": "unknown"}]}})));
    let plugin = json!({"plugin": {"configMapRef": {"name": "shops"}, "requeueAfterSeconds": 1}});
    let decision = json!({"clusterDecisionResource": {"configMapRef": "decisions", "name": "decision"}});
    t.apply(&application_set("shops", &[plugin, decision], &idle("{{name}}")));
    let all = ["decision", "from-plugin", "in-cluster"];
    until_eq(|| t.apps(), all);
    token("wrong");
    t.reports("ApplicationSet", "shops", "ErrorOccurred", "403 Forbidden");
    holds("the Applications stay", || t.apps() == all);
}
