//! `appset approve`.

use super::Outcome;

/// Release the deletions that the guard holds
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset approve` is not built yet".into())
}
