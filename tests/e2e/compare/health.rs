//! Health from scripts and from the general rule.

use super::samples::widget_crd;
use super::*;

#[test]
fn a_custom_kind_is_judged_by_ready_then_by_its_script_and_a_runaway_script_is_stopped() {
    let t = Bed::start(&[]);
    let group = format!("{}.example.com", t.id);
    let late = annotated(config_map("late", json!({})), json!({"argocd.argoproj.io/sync-wave": "1"}));
    let ready = |status| json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
    let widget = object(&format!("{group}/v1"), "Widget", "first", merged(json!({"spec": {"size": 2}}), ready("True")));
    let _repo = deploy(&t, &[widget_crd(&group), widget, late], json!({}));
    t.synced("web");
    t.reports("Application", "web", "HealthRuleWarning", &format!("Widget.{group}"));
    t.hub.patch(&format!("Widget.{group}"), &t.target, "first", ready("False"));
    entry_becomes(&t, "web", "first", "/health/status", "Progressing");

    let key = format!("resource.customizations.health.{group}_Widget");
    t.settings(json!({&key: "return {status = 'Degraded', message = 'size ' .. obj.spec.size}"}));
    entry_becomes(&t, "web", "first", "/health/message", "size 2");
    let app = t.app("web");
    assert_eq!((&app["status"]["health"]["status"], condition(&app, "HealthRuleWarning")), (&json!("Degraded"), None));

    t.settings(json!({&key: "while obj.spec.size > 0 do end"}));
    t.reports("Application", "web", "ComparisonError", "the health script was stopped");
    let _repo = t.deploy("neighbour", &[config_map("unharmed", json!({}))]);
    t.synced("neighbour");

    t.settings(json!({}));
    let script = t.file(&format!("scripts/{group}/Widget/health.lua"), "return {status = 'Suspended'}");
    t.restart(&["--health-scripts", script.ancestors().nth(3).unwrap().to_str().unwrap()]);
    entry_becomes(&t, "web", "first", "/health/status", "Suspended");
}
