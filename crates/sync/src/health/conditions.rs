//! Health of the kinds that state it in a phase or in conditions, and the rule for all others.

use serde_json::Value;

use super::HealthCode::{Degraded, Healthy, Progressing, Unknown};
use super::{Health, HealthCode, condition, message_if};
use crate::object::{annotation, items, text};

/// The verdict of the first row whose condition has that status.
fn first_of(live: &Value, rows: &[(&str, &str, HealthCode)]) -> Option<Health> {
    rows.iter().find_map(|(name, status, code)| Some(code.because(message_if(live, name, status)?)))
}

/// The convention of Kubernetes' kstatus: not being ready is progress, until `Stalled` says otherwise.
pub(super) fn ready(live: &Value) -> Option<Health> {
    let generation = live["metadata"]["generation"].as_i64();
    let stale = |holder: &Value| holder["observedGeneration"].as_i64().is_some_and(|seen| Some(seen) < generation);
    if stale(&live["status"]) || stale(condition(live, "Ready")) {
        return Some(Progressing.because("Waiting for its controller to observe the latest generation"));
    }
    let rows = [
        ("Stalled", "True", Degraded),
        ("Ready", "True", Healthy),
        ("Ready", "False", Progressing),
        ("Ready", "Unknown", Progressing),
    ];
    first_of(live, &rows)
}

pub(super) fn definition(live: &Value) -> Health {
    let rows = [
        ("Terminating", "True", Progressing),
        ("NamesAccepted", "False", Degraded),
        ("NonStructuralSchema", "True", Degraded),
        ("Established", "True", Healthy),
    ];
    first_of(live, &rows).unwrap_or_else(|| Progressing.because("Waiting to be established"))
}

pub(super) fn application_set(live: &Value) -> Health {
    let rows = [
        ("ErrorOccurred", "True", Degraded),
        ("ResourcesUpToDate", "False", Degraded),
        ("RolloutProgressing", "True", Progressing),
        ("ResourcesUpToDate", "True", Healthy),
    ];
    first_of(live, &rows).unwrap_or_else(|| Progressing.because("Waiting for its status"))
}

pub(super) fn api_service(live: &Value) -> Health {
    match condition(live, "Available") {
        Value::Null => Progressing.because("Waiting to be processed"),
        available => {
            let code = if available["status"] == "True" { Healthy } else { Progressing };
            code.because(format!("{}: {}", text(&available["reason"]), text(&available["message"])))
        }
    }
}

/// Too few Pods to allow a disruption is the workload's trouble, not the budget's.
pub(super) fn disruption_budget(live: &Value) -> Health {
    let conditions = items(&live["status"]["conditions"]);
    match conditions.iter().find(|entry| entry["status"] == "False" && entry["reason"] != "InsufficientPods") {
        Some(failed) => Degraded.because(text(&failed["reason"])),
        None if conditions.is_empty() => Progressing.because("Waiting for its status"),
        None => Healthy.because(""),
    }
}

pub(super) fn autoscaler(live: &Value) -> Health {
    // autoscaling/v1 has no field for conditions.
    let annotated = annotation(live, "autoscaling.alpha.kubernetes.io/conditions");
    let annotated: Option<Value> = annotated.and_then(|json| serde_json::from_str(json).ok());
    let judge = |entry: &Value| {
        let code = match (text(&entry["type"]), text(&entry["reason"]), text(&entry["status"])) {
            ("AbleToScale", "FailedGetScale" | "FailedUpdateScale", _)
            | ("ScalingActive", "FailedGetResourceMetric" | "InvalidSelector", _) => Degraded,
            ("AbleToScale" | "ScalingLimited", _, "True") => Healthy,
            _ => return None,
        };
        Some(code.because(text(&entry["message"])))
    };
    let conditions = items(annotated.as_ref().unwrap_or(&live["status"]["conditions"]));
    conditions.iter().find_map(judge).unwrap_or_else(|| Progressing.because("Waiting to Autoscale"))
}

pub(super) fn load_balancer(live: &Value) -> Health {
    if items(&live["status"]["loadBalancer"]["ingress"]).is_empty() { Progressing } else { Healthy }.because("")
}

pub(super) fn service(live: &Value) -> Health {
    if live["spec"]["type"] == "LoadBalancer" { load_balancer(live) } else { Healthy.because("") }
}

pub(super) fn claim(live: &Value) -> Health {
    let code = match text(&live["status"]["phase"]) {
        "Bound" => Healthy,
        "Pending" => Progressing,
        "Lost" => Degraded,
        _ => Unknown,
    };
    code.because("")
}

pub(super) fn workflow(live: &Value) -> Health {
    let code = match text(&live["status"]["phase"]) {
        "Succeeded" => Healthy,
        "" | "Pending" | "Running" => Progressing,
        "Failed" | "Error" => Degraded,
        _ => Unknown,
    };
    code.because(text(&live["status"]["message"]))
}
