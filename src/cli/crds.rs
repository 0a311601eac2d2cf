//! `appset crds`.

use std::process::ExitCode;

use super::{Outcome, output};

/// Print the CustomResourceDefinitions, for `kubectl apply -f -`
#[derive(Debug, clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> Outcome {
    output::print_documents(&appset_crds::definitions())?;
    Ok(ExitCode::SUCCESS)
}
