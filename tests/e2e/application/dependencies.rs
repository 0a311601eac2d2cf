//! `appset.rs/depends-on`.

use crate::compare::samples::widget_crd;
use crate::harness::*;

const WAITING: &str = "WaitingForDependencies";

fn depending(t: &Bed, repo: &Repo, name: &str, on: &str) -> Value {
    let app = annotated(t.application(name, repo, name), json!({"appset.rs/depends-on": on}));
    merged(app, json!({"metadata": {"finalizers": [FINALIZER]}}))
}

#[test]
fn a_dependent_syncs_after_its_dependency_is_healthy_and_is_deleted_before_it() {
    let t = Bed::start(&["--app-resync=3600"]);
    let slow = merged(config_map("web", json!({})), json!({"metadata": {"finalizers": ["example.com/slow"]}}));
    let repo = Repo::with(&[("database/all.yaml", &yaml(&[job("migrate")])), ("web/all.yaml", &yaml(&[slow]))]);
    t.apply(&depending(&t, &repo, "web", "database"));
    t.reports("Application", "web", WAITING, "database, which does not exist");
    t.apply(&depending(&t, &repo, "database", ""));
    t.reports("Application", "web", WAITING, "database, which is Synced and Progressing");
    assert_eq!(t.live("ConfigMap", "web"), Value::Null);
    t.hub.finish_job(&t.target, "migrate", true);
    assert_eq!(condition(&t.synced("web"), WAITING), None);

    t.delete("Application", "web");
    t.delete("Application", "database");
    t.reports("Application", "database", WAITING, "/web");
    holds("the dependency's objects stay", || t.live("Job", "migrate")["metadata"]["name"] == "migrate");
    t.hub.patch("ConfigMap", &t.target, "web", json!({"metadata": {"finalizers": null}}));
    until("both are gone", || t.apps().is_empty());
}

#[test]
fn a_cycle_is_reported_with_its_members_and_can_be_deleted() {
    let t = Bed::start(&[]);
    let one = yaml(&[config_map("one", json!({}))]);
    let repo = Repo::with(&[("ping/all.yaml", &one), ("pong/all.yaml", &one)]);
    t.apply(&depending(&t, &repo, "ping", "pong"));
    t.apply(&depending(&t, &repo, "pong", "ping"));
    t.reports("Application", "ping", WAITING, &format!("cycle: {0}/ping -> {0}/pong -> {0}/ping", t.id));
    t.delete("Application", "ping");
    t.delete("Application", "pong");
    until("both are gone", || t.apps().is_empty());
}

#[test]
fn a_tenant_cannot_name_an_application_of_another_namespace() {
    let t = Bed::new();
    let team = format!("{}-team", t.id);
    t.apply(&namespace(&team));
    t.patch("AppProject", "default", json!({"spec": {"sourceNamespaces": [team]}}));
    t.restart(&[&format!("--application-namespaces={team}")]);
    let repo = t.deploy("platform", &[config_map("one", json!({}))]);
    t.synced("platform");
    repo.commit(&[("web/all.yaml", &yaml(&[config_map("web", json!({}))]))]);
    t.hub.apply(&team, &depending(&t, &repo, "web", &format!("{}/platform", t.id)));
    let message = until_some("it is refused", || condition(&t.hub.get("Application", &team, "web"), WAITING));
    assert!(message.contains("not permitted"), "{message}");
}

#[test]
fn a_settled_dependency_warns_of_a_kind_without_a_health_rule_while_something_depends_on_it() {
    let t = Bed::start(&["--app-resync=3600"]);
    let group = format!("{}.example.com", t.id);
    let widget = object(&format!("{group}/v1"), "Widget", "first", json!({"status": {"phase": "Up"}}));
    let repo = Repo::with(&[("database/all.yaml", &yaml(&[widget_crd(&group), widget])), ("web/all.yaml", "")]);
    t.apply(&depending(&t, &repo, "database", ""));
    t.synced("database");
    t.rests();
    assert_eq!(condition(&t.app("database"), "HealthRuleWarning"), None);

    t.apply(&depending(&t, &repo, "web", "database"));
    t.reports("Application", "database", "HealthRuleWarning", "Widget");
    t.delete("Application", "web");
    until_eq(|| condition(&t.app("database"), "HealthRuleWarning"), None);
}
