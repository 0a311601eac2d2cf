//! `appset generate`, and generators in the controller.

mod command;
mod controller;
mod examples;
mod gitea;

use crate::harness::*;

/// The text of `examples/NAME/set.yaml`.
fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/examples/{name}/set.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// `appset generate` in the project's root, with the words of `arguments`.
fn generate(arguments: &str) -> Run {
    appset(&["generate"]).args(arguments.split_whitespace()).dir(env!("CARGO_MANIFEST_DIR"))
}

fn parsed(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}
