//! `appset hydrate`.

use super::Outcome;

/// Write hydrated manifests to a folder
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    Err("`appset hydrate` is not built yet".into())
}
