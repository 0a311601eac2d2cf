//! Which live objects are an Application's.

use super::*;

const ID: &str = "argocd.argoproj.io/tracking-id";

#[test]
fn repeated_excluded_shared_and_extraneous_objects_are_told_apart() {
    let t = Bed::new();
    t.settings(json!({"resource.exclusions": "- {apiGroups: ['*'], kinds: [Endpoints]}"}));
    t.restart(&[]);
    let excused = json!({"argocd.argoproj.io/compare-options": "IgnoreExtraneous", "argocd.argoproj.io/sync-options": "Prune=false"});
    let kept = [
        config_map("one", json!({"from": "first"})),
        config_map("one", json!({"from": "last"})),
        object("v1", "Endpoints", "left-out", json!({})),
    ];
    let more =
        [annotated(config_map("generated", json!({})), excused), object("v1", "ServiceAccount", "only-one", json!({}))];
    let repo = deploy(&t, &[&kept[..], &more].concat(), json!({}));
    t.synced("web");
    t.reports("Application", "web", "RepeatedResourceWarning", "one appeared 2 times");
    t.reports("Application", "web", "ExcludedResourceWarning", "Endpoints left-out");
    let one = t.live("ConfigMap", "one");
    assert_eq!((&one["data"]["from"], t.live("Endpoints", "left-out")), (&json!("last"), Value::Null));

    // As a controller does that copies an object with its annotations.
    t.hub.apply(&t.target, &annotated(config_map("copy", json!({})), one["metadata"]["annotations"].clone()));
    let app = t.synced_at("web", &repo.commit(&[("app/all.yaml", &yaml(&kept))]));
    assert_eq!((entry(&app, "copy"), &entry(&app, "generated")["requiresPruning"]), (Value::Null, &json!(true)));
    assert_eq!((t.live("ConfigMap", "copy").is_null(), t.live("ServiceAccount", "only-one").is_null()), (false, true));

    t.apply(&merged(t.application("rival", &repo, "app"), json!({"spec": {"syncPolicy": null}})));
    t.reports("Application", "rival", "SharedResourceWarning", "ConfigMap/one is part of applications");
}

#[test]
fn long_names_keep_their_own_objects_under_label_tracking() {
    let t = Bed::new();
    t.settings(
        json!({"application.resourceTrackingMethod": "label", "application.instanceLabelKey": format!("{}/app", t.id)}),
    );
    t.restart(&[]);
    let names = ["short".to_owned(), "x".repeat(70) + "-a", "x".repeat(70) + "-b"];
    let _repos = names.each_ref().map(|name| t.deploy(name, &[config_map(name, json!({}))]));
    for name in &names {
        t.synced(name);
    }
    for name in &names {
        assert_eq!(items(&t.app(name)["status"]["resources"]).len(), 1);
        assert_eq!(t.live("ConfigMap", name)["metadata"]["annotations"][ID].is_null(), name == "short");
    }
}
