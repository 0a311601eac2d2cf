//! Tests: clusters.
