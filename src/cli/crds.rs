//! `appset crds`.

use super::Outcome;

/// Print the CustomResourceDefinitions
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset crds` is not built yet".into())
}
