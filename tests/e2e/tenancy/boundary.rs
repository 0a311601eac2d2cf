//! Each path by which an Application reaches a cluster passes its project.

use super::*;

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const HOOK: &str = "argocd.argoproj.io/hook";

#[test]
fn a_forbidden_object_or_hook_stops_the_whole_sync() {
    let s = Tenant::new(&[]);
    let role = object(RBAC, "ClusterRole", &s.t.id, json!({}));
    // A definition that is never applied must not make a cluster-scoped kind pass for a namespaced one.
    let claim = json!({"group": "rbac.authorization.k8s.io", "scope": "Namespaced", "names": {"kind": "ClusterRole"}});
    let claim = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "claim", json!({"spec": claim}));
    let cases = [
        ("kind", vec![object("v1", "Secret", "one", json!({}))], "namespaceResourceBlacklist"),
        ("place", vec![placed(plain("one"), &s.bank)], "destinations"),
        ("hook", vec![annotated(placed(plain("one"), &s.bank), json!({HOOK: "PostSync"}))], "destinations"),
        ("scope", vec![placed(role.clone(), &s.home)], "clusterResourceWhitelist"),
        ("claim", vec![annotated(claim, json!({HOOK: "Skip"})), role], "clusterResourceWhitelist"),
    ];
    for (name, objects, rule) in cases {
        s.deploy(name, &[objects, vec![plain(name)]].concat());
        s.refresh(name);
        s.refused(name, rule);
        assert!(s.get("ConfigMap", name).is_null(), "{name}");
    }
    let made = [s.get("Secret", "one"), s.t.hub.get("ConfigMap", &s.bank, "one"), s.get("ClusterRole", &s.t.id)];
    assert!(made.iter().all(Value::is_null), "{made:?}");
}

#[test]
fn a_namespace_is_made_or_labelled_only_if_the_project_permits_namespaces() {
    let s = Tenant::new(&[]);
    let fresh = format!("{}-new", s.home);
    let labelled = json!({"syncPolicy": {"managedNamespaceMetadata": {"labels": {"trusted": "yes"}}}});
    s.t.apply(&s.application("make", "app", json!({"destination": {"namespace": fresh}})));
    s.t.apply(&s.application("label", "app", labelled));
    s.refused("make", "clusterResourceWhitelist");
    s.refused("label", "clusterResourceWhitelist");
    assert!(s.get("Namespace", &fresh).is_null());
    assert!(s.get("Namespace", &s.home)["metadata"]["labels"]["trusted"].is_null());

    s.project(json!({"clusterResourceWhitelist": [{"group": "", "kind": "Namespace", "name": fresh}]}));
    s.t.apply(&s.application("again", "app", json!({"destination": {"namespace": fresh}})));
    s.exists("Namespace", &fresh);
}

#[test]
fn neither_a_tracking_annotation_nor_a_status_gets_a_forbidden_object_pruned_or_deleted() {
    let s = Tenant::new(&[]);
    let objects = [("ConfigMap", &s.bank), ("Secret", &s.home), ("ConfigMap", &s.home)];
    for (kind, namespace) in objects {
        let id = format!("{}_web:/{kind}:{namespace}/stray", s.home);
        let marks = json!({"argocd.argoproj.io/tracking-id": id, "argocd.argoproj.io/installation-id": s.t.id});
        s.t.hub.apply(namespace, &annotated(object("v1", kind, "stray", json!({})), marks));
    }
    let left = || objects.map(|(kind, namespace)| !s.t.hub.get(kind, namespace, "stray").is_null());
    let listed = objects.map(|(kind, namespace)| {
        json!({"version": "v1", "kind": kind, "namespace": namespace, "name": "stray", "requiresPruning": true})
    });
    let forged = json!({"metadata": {"finalizers": [FINALIZER]}, "status": {"resources": listed}});
    s.t.apply(&merged(s.application("web", "app", json!({})), forged.clone()));
    until_eq(left, [true, true, false]);

    s.exists("ConfigMap", "one");
    s.patch("web", forged);
    s.t.hub.delete("Application", &s.home, "web");
    until("the Application is gone", || s.get("Application", "web").is_null());
    assert!(s.get("ConfigMap", "one").is_null());
    assert_eq!(left(), [true, true, false]);
}

#[test]
fn a_deletion_borrows_no_project_and_runs_no_forbidden_hook() {
    let s = Tenant::new(&[]);
    let id = format!("{}_wide:/ConfigMap:{}/stray", s.home, s.bank);
    let marks = json!({"argocd.argoproj.io/tracking-id": id, "argocd.argoproj.io/installation-id": s.t.id});
    s.t.hub.apply(&s.bank, &annotated(plain("stray"), marks));
    let listed = json!([{"version": "v1", "kind": "ConfigMap", "namespace": s.bank, "name": "stray"}]);
    let cascade = json!({"metadata": {"finalizers": [FINALIZER]}, "status": {"resources": listed}});
    s.t.apply(&merged(s.application("wide", "app", json!({"project": "default"})), cascade));

    s.repo
        .commit(&[("hook/all.yaml", &yaml(&[annotated(placed(plain("hook"), &s.bank), json!({HOOK: "PreDelete"}))]))]);
    let finalizers = json!({"metadata": {"finalizers": ["pre-delete-finalizer.argocd.argoproj.io"]}});
    s.t.apply(&merged(s.application("hook", "hook", json!({"syncPolicy": null})), finalizers));
    for name in ["wide", "hook"] {
        s.t.hub.delete("Application", &s.home, name);
        until("the deletion has ended or stopped", || {
            let app = s.get("Application", name);
            app.is_null() || condition(&app, "DeletionError").is_some()
        });
    }
    assert!(!s.t.hub.get("ConfigMap", &s.bank, "stray").is_null());
    assert!(s.t.hub.get("ConfigMap", &s.bank, "hook").is_null());
}

#[test]
fn a_hand_written_operation_or_state_passes_the_same_rules() {
    let window = json!({"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["night"]});
    let s = Tenant::prepared(&[], |s| s.project(json!({"syncWindows": [window]})));
    let other = Repo::with(&[("app/all.yaml", &yaml(&[plain("foreign")]))]);
    let source = json!({"repoURL": other.url, "path": "app"});
    let running = |result: Value, sync: Value| {
        let state = json!({"phase": "Running", "startedAt": "2026-01-01T00:00:00Z", "operation": {"sync": sync}, "syncResult": result});
        json!({"operation": {"sync": sync}, "status": {"operationState": state}})
    };
    let manifests = json!({"manifests": [plain("foreign").to_string()]});
    let cases = [
        ("source", json!({"operation": {"sync": {"source": source}}}), "sourceRepos"),
        ("manifests", json!({"operation": {"sync": manifests}}), "sourceRepos"),
        ("result", running(json!({"revision": other.head(), "source": source}), json!({})), "sourceRepos"),
        ("state", running(json!({"revision": ""}), manifests), "sourceRepos"),
        ("night", json!({"operation": {"sync": {}}}), "blocked by sync window"),
    ];
    for (name, fields, rule) in cases {
        s.t.apply(&merged(s.application(name, "app", json!({"syncPolicy": null})), fields));
        s.says("Application", name, rule);
    }
    assert_eq!([s.get("ConfigMap", "foreign"), s.get("ConfigMap", "one")], [Value::Null, Value::Null]);
    assert_eq!(other.requests(), 0);
}

#[test]
fn an_app_of_apps_and_what_it_passes_on_reach_no_wider_project() {
    let s = Tenant::new(&[]);
    let wide = |name| s.application(name, "app", json!({"project": "default", "destination": {"namespace": s.bank}}));
    s.deploy("up", &[placed(wide("upward"), &s.t.id)]);
    s.refused("up", "destinations");
    s.deploy("side", &[wide("sideways")]);
    s.refresh("side");
    s.refused("sideways", "sourceNamespaces");

    let child = s.application("heir", "app", json!({"project": "closed"}));
    s.t.apply(&project("closed", json!({"sourceNamespaces": [s.home], "sourceRepos": ["*"]})));
    s.repo.commit(&[("parent/all.yaml", &yaml(&[merged(child, json!({"spec": {"destination": null}}))]))]);
    let parent = |name, paths| annotated(s.application(name, "parent", json!({})), json!({"appset.rs/inherit": paths}));
    s.t.apply(&annotated(parent("parent", "spec.destination"), json!({"argocd.argoproj.io/refresh": "normal"})));
    s.refused("heir", "destinations");
    s.t.apply(&parent("generous", "spec.project"));
    s.says("Application", "generous", "never inherited");
    assert_eq!((s.t.apps().len(), s.t.hub.get("ConfigMap", &s.bank, "one")), (0, Value::Null));
}

#[test]
fn a_set_and_its_patch_stay_in_their_namespace_and_project() {
    let s = Tenant::new(&[]);
    let set = |name, changes| {
        let template = placed(s.application(name, "app", changes), &s.t.id);
        placed(application_set(name, &[list_of(&["only"])], &template), &s.home)
    };
    let patch = json!({"metadata": {"namespace": s.t.id}, "spec": {"project": "default"}}).to_string();
    s.t.apply(&merged(set("patched", json!({})), json!({"spec": {"goTemplate": true, "templatePatch": patch}})));
    s.exists("ConfigMap", "one");
    assert_eq!(s.get("Application", "patched")["spec"]["project"], "shop");

    s.t.apply(&set("wide", json!({"project": "default", "destination": {"namespace": s.bank}})));
    until("the set or its Application is refused", || {
        json!([s.get("ApplicationSet", "wide"), s.get("Application", "wide")]).to_string().contains("not permitted")
    });
    assert_eq!((s.t.apps().len(), s.t.hub.get("ConfigMap", &s.bank, "one")), (0, Value::Null));
}

#[test]
fn a_link_or_a_values_path_reads_nothing_outside_the_repository() {
    let s = Tenant::new(&[]);
    let outside = s.t.file("outside.yaml", &yaml(&[plain("leaked")]));
    std::fs::create_dir(s.repo.path().join("link")).unwrap();
    std::os::unix::fs::symlink(&outside, s.repo.path().join("link/all.yaml")).unwrap();
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.metadata.name }}\n";
    s.repo.commit(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n"),
        ("chart/templates/a.yaml", template),
    ]);

    let outside = outside.display();
    let values = |path: String| json!({"source": {"helm": {"valueFiles": [path]}}});
    for (name, path, changes) in [
        ("link", "link", json!({})),
        ("climb", "chart", values(format!("{}{outside}", "../".repeat(12)))),
        ("absolute", "chart", values(outside.to_string())),
        ("url", "chart", values(format!("file://{outside}"))),
    ] {
        s.t.apply(&s.application(name, path, changes));
        s.says("Application", name, "ComparisonError");
    }
    assert!(s.get("ConfigMap", "leaked").is_null());
}

#[test]
fn the_hydrator_reads_and_writes_only_what_the_project_permits() {
    let s = Tenant::new(&["--hydrator-enabled"]);
    let other = Repo::with(&[("app/all.yaml", &yaml(&[plain("foreign")]))]);
    for (name, dry, sync) in [("from", &other, &s.repo), ("to", &s.repo, &other)] {
        let hydrator = json!({
            "drySource": {"repoURL": dry.url, "targetRevision": "main", "path": "app"},
            "syncSource": {"repoURL": sync.url, "targetBranch": "live", "path": name},
        });
        s.t.apply(&s.application(name, "", json!({"source": null, "sourceHydrator": hydrator})));
        s.refused(name, "sourceRepos");
    }
    holds("neither repository is touched", || {
        other.requests() == 0 && s.repo.git(&["branch", "--list", "live"]).is_empty()
    });
}
