//! `appset tree`.

use super::Outcome;

/// Draw sets, Applications and resources
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset tree` is not built yet".into())
}
