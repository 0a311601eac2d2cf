//! Whether a live object works.

use std::fmt;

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
