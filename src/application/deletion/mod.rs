//! Cascading deletion.
