//! `appset completions`.

use std::process::ExitCode;

use super::{Outcome, output};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Outcome {
    // clap_complete panics when a write fails, so it gets a buffer rather than a pipe that may close.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::command(), "appset", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
