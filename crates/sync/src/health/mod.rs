//! Whether a live object works: by a Lua script, a built-in rule, or its `Ready` condition.

mod conditions;
mod lua;
mod pod;
mod workload;

use std::fmt;

use serde_json::Value;

pub use self::lua::{Script, ScriptError};
use crate::{hook, object};

/// A verdict on health, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum HealthCode {
    /// It works.
    Healthy,
    /// It is paused and waits for someone.
    Suspended,
    /// It may yet become healthy.
    Progressing,
    /// It is not in the cluster.
    Missing,
    /// It has failed.
    Degraded,
    /// Its health could not be judged.
    Unknown,
}

impl fmt::Display for HealthCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A verdict with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    /// The verdict.
    pub code: HealthCode,
    /// Why; often empty.
    pub message: String,
}

impl HealthCode {
    /// This verdict with a reason.
    pub fn because(self, message: impl Into<String>) -> Health {
        Health { code: self, message: message.into() }
    }
}

type Rule = fn(&Value) -> Health;

fn rule(group: &str, kind: &str) -> Option<Rule> {
    Some(match (group, kind) {
        ("", "PersistentVolumeClaim") => conditions::claim,
        ("", "Pod") => pod::pod,
        ("", "Service") => conditions::service,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => conditions::definition,
        ("apiregistration.k8s.io", "APIService") => conditions::api_service,
        ("apps", "DaemonSet") => workload::daemon_set,
        ("apps", "Deployment") => workload::deployment,
        ("apps", "ReplicaSet") => workload::replica_set,
        ("apps", "StatefulSet") => workload::stateful_set,
        ("argoproj.io", "ApplicationSet") => conditions::application_set,
        ("argoproj.io", "Workflow") => conditions::workflow,
        ("autoscaling", "HorizontalPodAutoscaler") => conditions::autoscaler,
        ("batch", "CronJob") => workload::cron_job,
        ("batch", "Job") => workload::job,
        ("extensions" | "networking.k8s.io", "Ingress") => conditions::load_balancer,
        ("policy", "PodDisruptionBudget") => conditions::disruption_budget,
        _ => return None,
    })
}

/// Whether the kind has a built-in rule.
pub fn has_rule(group: &str, kind: &str) -> bool {
    rule(group, kind).is_some()
}

/// The health of a live object, or `None` if nothing about it says. A script displaces the built-in rule.
pub fn assess(live: &Value, script: Option<&Script>) -> Result<Option<Health>, ScriptError> {
    // A hook that was deleted the moment it completed has still completed.
    if object::is_terminating(live) && !object::has_finalizer(live, hook::FINALIZER) {
        return Ok(Some(HealthCode::Progressing.because("Pending deletion")));
    }
    let (group, kind) = object::group_kind(live);
    match (script, rule(group, kind)) {
        (Some(script), _) => script.run(live),
        (None, Some(rule)) => Ok(Some(rule(live))),
        (None, None) => Ok(conditions::ready(live)),
    }
}

/// The entry of `status.conditions` with this type, or null.
fn condition<'a>(live: &'a Value, name: &str) -> &'a Value {
    object::items(&live["status"]["conditions"]).iter().find(|entry| entry["type"] == name).unwrap_or(&Value::Null)
}

/// The message of the condition `name`, if it has this status.
fn message_if<'a>(live: &'a Value, name: &str, status: &str) -> Option<&'a str> {
    Some(condition(live, name)).filter(|found| found["status"] == status).map(|found| object::text(&found["message"]))
}

#[cfg(test)]
mod tests;
