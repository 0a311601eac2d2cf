//! What an Application reports.

use crate::harness::*;

#[test]
fn a_first_sync_is_recorded_as_argo_cd_records_it_and_then_nothing_is_written() {
    let t = Bed::start(&[]);
    let repo = Repo::with(&[("app/all.yaml", &yaml(&[config_map("one", json!({"a": "1"})), deployment("web", 0)]))]);
    let manifest = merged(t.application("web", &repo, "app"), json!({"spec": {"source": {"directory": {}}}}));
    t.apply(&manifest);
    until_eq(|| t.synced("web")["status"]["health"]["status"].clone(), "Healthy");

    let app = t.app("web");
    let status = &app["status"];
    assert_eq!(app["spec"], manifest["spec"], "the spec is never rewritten");
    assert_eq!(status["sync"]["revision"], repo.head());
    assert_eq!(status["sync"]["comparedTo"]["destination"], manifest["spec"]["destination"]);
    assert_eq!((&status["sourceType"], &status["controllerNamespace"]), (&json!("Directory"), &json!(t.id)));
    assert_eq!(status["operationState"]["operation"]["initiatedBy"], json!({"automated": true}));
    assert_eq!(items(&status["history"]).iter().map(|entry| &entry["revision"]).collect::<Vec<_>>(), [&repo.head()]);
    let listed: Vec<_> =
        items(&status["resources"]).iter().map(|r| json!([r["kind"], r["name"], r["status"]])).collect();
    assert_eq!(listed, [json!(["ConfigMap", "one", "Synced"]), json!(["Deployment", "web", "Synced"])]);

    t.rests();
    let before = (t.reads().len(), t.writes().len(), repo.requests());
    until("three more polls have passed", || repo.requests() >= before.2 + 3);
    assert_eq!((t.reads().len(), t.writes().len()), (before.0, before.1));

    t.restart(&[]);
    let polls = repo.requests();
    until("the new controller has polled", || repo.requests() >= polls + 3);
    assert_eq!(t.writes().len(), before.1, "a restart writes nothing");
}

#[test]
fn a_faulty_spec_is_named_and_syncs_once_it_is_mended() {
    let t = Bed::start(&["--app-resync=3600"]);
    let repo = Repo::with(&[("app/all.yaml", &yaml(&[config_map("one", json!({}))]))]);
    let good = t.application("web", &repo, "app");
    for (fault, condition_type, text) in [
        (json!({"project": "absent"}), "InvalidSpecError", "absent"),
        (json!({"source": {"path": null}}), "InvalidSpecError", "spec.source.path"),
        (json!({"destination": {"server": null, "name": "nowhere"}}), "InvalidSpecError", "nowhere"),
        (json!({"source": {"targetRevision": "no-such-branch"}}), "ComparisonError", "no-such-branch"),
        (json!({"source": {"path": "typo"}}), "ComparisonError", "typo"),
    ] {
        t.apply(&merged(good.clone(), json!({"spec": fault})));
        t.reports("Application", "web", condition_type, text);
        assert_eq!(t.app("web")["status"]["sync"]["status"], "Unknown");
    }
    until("a warning names the project", || t.events("web").iter().any(|event| event.contains("absent")));
    t.apply(&good);
    assert_eq!(t.synced("web")["status"]["conditions"], Value::Null);
}

#[test]
fn a_heartbeat_renews_the_time_of_the_comparison_and_a_skipped_application_is_left_alone() {
    let t = Bed::start(&["--heartbeat=1s"]);
    let repo = t.deploy("web", &[config_map("one", json!({}))]);
    t.apply(&annotated(t.application("skipped", &repo, "app"), json!({"argocd.argoproj.io/skip-reconcile": "true"})));
    let first = t.synced("web")["status"]["reconciledAt"].clone();
    until("the time moves on", || t.app("web")["status"]["reconciledAt"] != first);
    assert_eq!(t.app("skipped")["status"], Value::Null);
}

#[test]
fn writing_the_status_keeps_what_the_server_knows_of_other_managers() {
    let t = Bed::new();
    let _repo = t.deploy("web", &[config_map("one", json!({}))]);
    // As a parent's server-side apply would. This is the one entry that the controller keeps in memory.
    let path = format!("{}?fieldManager=argocd-controller", t.hub.path("Application", &t.id, "web").unwrap());
    let labelled = object("argoproj.io/v1alpha1", "Application", "web", json!({"metadata": {"labels": {"a": "b"}}}));
    t.hub.call("PATCH", &path, "application/apply-patch+yaml", &labelled).unwrap();
    t.restart(&[]);
    let app = t.synced("web");
    let mut managers: Vec<_> =
        items(&app["metadata"]["managedFields"]).iter().map(|e| e["manager"].to_string()).collect();
    managers.sort();
    assert_eq!(managers.join(" "), r#""appset" "argocd-controller" "test""#);
}

#[test]
fn an_application_is_left_alone_while_its_cluster_is_skipped() {
    let t = Bed::new();
    let skip = |value| {
        let secret = argo_secret("cluster", "home", json!({"name": "home", "server": IN_CLUSTER}));
        t.apply(&annotated(secret, json!({"argocd.argoproj.io/skip-reconcile": value})))
    };
    skip("1");
    t.restart(&["--app-resync=3600"]);
    let repo = t.deploy("web", &[config_map("one", json!({}))]);
    let elsewhere = json!({"spec": {"destination": {"server": null, "name": "nowhere"}}});
    t.apply(&merged(t.application("later", &repo, "app"), elsewhere));
    t.reports("Application", "later", "InvalidSpecError", "nowhere");
    holds("it has no status", || t.app("web")["status"].is_null());
    skip("false");
    t.synced("web");
}

#[test]
fn a_source_that_argo_cd_gave_to_a_plugin_is_not_applied_raw() {
    let t = Bed::new();
    let _repo = t.deploy("web", &[config_map("one", json!({"password": "<path:vault#password>"}))]);
    t.patch("Application", "web", json!({"status": {"sourceType": "Plugin", "resourceHealthSource": "appTree"}}));
    t.restart(&[]);
    t.reports("Application", "web", "ComparisonError", "remove status.sourceType");
    holds("nothing is applied", || t.live("ConfigMap", "one").is_null());
    t.patch("Application", "web", json!({"status": {"sourceType": null}}));
    assert_eq!(t.synced("web")["status"]["resourceHealthSource"], Value::Null);
}

#[test]
fn events_carry_the_labels_that_the_settings_pick_from_the_application_and_its_project() {
    let t = Bed::new();
    t.settings(
        json!({"resource.includeEventLabelKeys": "team, env*, [", "resource.excludeEventLabelKeys": "*-secret"}),
    );
    let labelled = |labels: Value| json!({"metadata": {"labels": labels}});
    t.patch("AppProject", "default", labelled(json!({"team": "platform", "environment": "prod", "tier": "1"})));
    let repo = Repo::with(&[("app/all.yaml", &yaml(&[config_map("one", json!({}))]))]);
    t.apply(&merged(t.application("web", &repo, "app"), labelled(json!({"team": "shop", "env-secret": "x"}))));
    t.restart(&[]);
    t.synced("web");
    let about_it = |event: &Value| event["involvedObject"]["name"] == "web";
    let event = until_some("there is an event", || t.hub.list("Event", &t.id).into_iter().find(about_it));
    assert_eq!(event["metadata"]["labels"], json!({"team": "shop", "environment": "prod"}));
}
