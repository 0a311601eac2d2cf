//! The Application controller.

pub mod compare;
pub mod deletion;
pub mod operation;
