//! The deletion guard.
