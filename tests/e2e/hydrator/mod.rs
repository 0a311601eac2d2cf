//! Tests: hydrator.
