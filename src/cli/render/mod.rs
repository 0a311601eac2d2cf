//! `appset render`.

pub(super) mod expand;

use std::process::ExitCode;

use appset_formats::yaml;

use super::files::{DEFAULT_NAMESPACE, Files};
use super::generate::Output;
use super::generate::findings::Findings;
use super::{Outcome, output};
use crate::applicationset::render::{self, Renderer};
use crate::source::Manifest;
use expand::{AssumedCluster, Depth, Expander};

/// Expand sets and app-of-apps trees to their manifests
///
/// Needs no cluster. Prints every object that a sync would apply, Secrets included.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,

    /// The namespace of sets and Applications that name none
    #[arg(short, long, default_value = DEFAULT_NAMESPACE)]
    namespace: String,

    /// How to print the manifests
    #[arg(short, long, value_enum, default_value = "yaml")]
    output: Output,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    cluster: AssumedCluster,

    #[command(flatten)]
    options: render::Options,
}

pub async fn run(args: Args) -> Outcome {
    let manifests = args.files.read(&args.namespace, &args.options.yaml_limits())?;
    manifests.require_roots()?;
    let (renderer, sources) = (Renderer::new(args.options)?, args.files.sources(&manifests));
    let mut findings = Findings::default();
    let expander = Expander::offline(&manifests, &renderer, &sources, &args.cluster, &args.namespace)?;
    let tree = expander.expand(&manifests, Depth::Resources, &mut findings).await;
    if !findings.report(args.strict) {
        return Ok(ExitCode::FAILURE);
    }
    if args.output == Output::Yaml {
        for (name, node) in &tree.applications {
            let heading = output::one_line(&format!("# Application {name}"));
            let print = |manifest: &Manifest| {
                output::print(format_args!("---\n{heading}\n{}", yaml::to_string(&manifest.value())))
            };
            node.manifests.iter().try_for_each(print)?;
        }
    } else {
        args.output.print(tree.applications.values().flat_map(|node| &node.manifests).map(Manifest::value))?;
    }
    Ok(ExitCode::SUCCESS)
}
