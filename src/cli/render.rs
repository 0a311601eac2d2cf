//! `appset render`.

use super::Outcome;

/// Expand sets and app-of-apps trees to their manifests
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset render` is not built yet".into())
}
