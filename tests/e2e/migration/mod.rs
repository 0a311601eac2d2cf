//! Tests: migration.
