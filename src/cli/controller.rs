//! `appset controller`.

use super::Outcome;

/// Run the controllers
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset controller` is not built yet".into())
}
