//! `appset check`.

use super::Outcome;

/// Report what would happen if appset took over now
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset check` is not built yet".into())
}
