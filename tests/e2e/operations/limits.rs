//! A sync stays inside its project, whatever its operation or status says.

use super::*;

fn restrict(t: &Bed, spec: Value) {
    t.patch("AppProject", "default", json!({"spec": spec}));
    // A restart is the one sure sign that the controller has the new rules.
    t.restart(&["--sync-wave-delay=0"]);
}

#[test]
fn a_forbidden_hook_namespace_or_source_fails_the_sync_before_any_write() {
    let m = Manual::new(&[plain("one"), hook("PostSync", job("task"))]);
    let t = &m.t;
    let jobs = json!([{"group": "batch", "kind": "Job"}]);
    restrict(
        t,
        json!({"sourceRepos": [m.repo.url], "clusterResourceWhitelist": [], "namespaceResourceBlacklist": jobs}),
    );
    assert!(m.fails(&[]).contains("resource batch:Job is not permitted"));
    m.commit(&[plain("one")]);
    assert!(m.fails(&[]).contains("resource :Namespace is not permitted"));
    assert!(t.hub.get("Namespace", "", &t.target).is_null());

    t.hub.apply("", &namespace(&t.target));
    let other = Repo::with(&[("app/all.yaml", &yaml(&[plain("smuggled")]))]);
    let source = json!({"repoURL": other.url, "path": "app", "targetRevision": "main"});
    let forged = json!({
        "phase": "Running",
        "startedAt": "2020-01-01T00:00:00Z",
        "finishedAt": null,
        "operation": {"sync": {}},
        "syncResult": {"resources": null, "revision": other.head(), "source": source},
    });
    t.patch("Application", "app", json!({"operation": {"sync": {}}, "status": {"operationState": forged}}));
    assert!(m.ends("Error").contains("not permitted"));
    assert_eq!(present(t, "ConfigMap"), [""; 0]);
}

#[test]
fn a_forged_result_does_not_make_a_termination_touch_anothers_object() {
    let m = Manual::new(&[plain("one")]);
    let t = &m.t;
    let pinned = json!({"metadata": {"finalizers": ["argocd.argoproj.io/hook-finalizer"]}});
    t.apply(&merged(hook("PreSync", job("foreign")), pinned));
    let entry = json!({
        "group": "batch", "version": "v1", "kind": "Job", "namespace": t.id, "name": "foreign",
        "hookType": "PreSync", "hookPhase": "Running",
    });
    let forged = json!({
        "phase": "Terminating",
        "startedAt": "2020-01-01T00:00:00Z",
        "operation": {"sync": {}},
        "syncResult": {"revision": "", "resources": [entry]},
    });
    t.patch("Application", "app", json!({"operation": {"sync": {}}, "status": {"operationState": forged}}));
    m.ends("Failed");
    let metadata = &t.get("Job", "foreign")["metadata"];
    assert_eq!((items(&metadata["finalizers"]).len(), &metadata["deletionTimestamp"]), (1, &Value::Null));
}

#[test]
fn a_sync_waits_for_its_window_and_acts_as_the_projects_service_account() {
    let m = Manual::new(&[plain("one"), object("v1", "Secret", "login", json!({}))]);
    let t = &m.t;
    let rbac = "rbac.authorization.k8s.io/v1";
    let rules = json!({"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]});
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "deployer"},
        "subjects": [{"kind": "ServiceAccount", "namespace": t.target, "name": "deployer"}],
    });
    t.hub.apply("", &namespace(&t.target));
    t.hub.apply(&t.target, &object(rbac, "Role", "deployer", rules));
    t.hub.apply(&t.target, &object(rbac, "RoleBinding", "deployer", binding));
    t.settings(json!({"application.sync.impersonation.enabled": "true"}));
    let accounts = json!([{"server": "*", "namespace": "*", "defaultServiceAccount": "deployer"}]);
    let closed = json!([{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}]);
    restrict(t, json!({"destinationServiceAccounts": accounts, "syncWindows": closed}));
    m.begin(&[]);
    m.says("blocked by sync window");
    t.patch("AppProject", "default", json!({"spec": {"syncWindows": null}}));
    assert!(m.ends("Failed").contains(r#"deployer" cannot create resource "secrets""#));
    assert_eq!(present(t, "ConfigMap"), [""; 0]);
    m.commit(&[plain("one")]);
    m.sync(&[]);
}
