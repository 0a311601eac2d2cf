//! The sync core: tracking, diff, plan, waves, hooks and health.

pub mod plan;
