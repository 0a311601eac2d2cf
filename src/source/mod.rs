//! From an Application's sources to manifests.
