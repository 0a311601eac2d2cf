//! `appset pause`.

use super::Outcome;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _paused: bool) -> Outcome {
    Err("`appset pause` is not built yet".into())
}
