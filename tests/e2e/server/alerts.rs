//! The rules in `deploy/alerts.yaml`.

use regex::Regex;

use crate::harness::*;

const RULES: &str = include_str!("../../../deploy/alerts.yaml");

fn all(pattern: &str) -> Vec<String> {
    let found: Vec<_> = Regex::new(pattern).unwrap().find_iter(RULES).map(|found| found.as_str().to_owned()).collect();
    assert!(!found.is_empty());
    found
}

/// The metrics that the rules use.
pub fn metrics() -> Vec<String> {
    all(r"\b(appset|argocd|workqueue)_\w+")
}

#[test]
fn every_alert_has_its_section_in_the_runbook() {
    for alert in all(r"Appset\w+") {
        assert!(include_str!("../../../docs/runbook.md").contains(&format!("`{alert}`")), "{alert}");
    }
}

#[test]
#[ignore = "needs promtool, which conda-forge lacks; .ci/run fetches it and runs this"]
fn promtool_finds_the_rules_valid_and_firing_when_they_should() {
    let promtool = |args: [&str; 3]| Run::new("promtool").args(args).dir(env!("CARGO_MANIFEST_DIR")).ok();
    promtool(["check", "rules", "deploy/alerts.yaml"]);
    promtool(["test", "rules", "deploy/alerts.test.yaml"]);
}
