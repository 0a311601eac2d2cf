//! `appset diff`.

use super::Outcome;

/// Show what applying files would change
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset diff` is not built yet".into())
}
