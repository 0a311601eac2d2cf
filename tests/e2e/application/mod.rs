//! Tests: application.
