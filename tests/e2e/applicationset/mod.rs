//! Tests: applicationset.
