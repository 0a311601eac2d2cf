//! `appset diff` and `appset render`.

mod cluster;
mod offline;

use crate::harness::*;

/// `ACTION NAME,NAME` for each group of a JSON report, without namespaces.
fn outline(report: &Value) -> Vec<String> {
    let line = |group: &Value| {
        let names = group["applications"].as_array().unwrap().iter();
        let names: Vec<_> = names.map(|name| name.as_str().unwrap().rsplit('/').next().unwrap()).collect();
        format!("{} {}", group["action"].as_str().unwrap(), names.join(","))
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

/// The JSON report of a diff that finds changes.
#[track_caller]
fn changes(diff: Run) -> Value {
    serde_json::from_str(&diff.args(["-o", "json"]).exits(1).stdout).unwrap()
}

fn secret(password: &str) -> Value {
    object("v1", "Secret", "login", json!({"stringData": {"password": password}}))
}
