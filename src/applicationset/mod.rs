//! The ApplicationSet controller.

pub mod render;
