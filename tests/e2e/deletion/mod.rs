//! Tests: deletion.
