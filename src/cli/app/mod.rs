//! `appset app`.

use super::Outcome;

/// Inspect and sync Applications
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset app` is not built yet".into())
}
