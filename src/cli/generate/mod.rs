//! `appset generate`.

use super::Outcome;

/// Print the Applications that ApplicationSets generate
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset generate` is not built yet".into())
}
