//! The command's input, output and status.

use super::{example, generate, parsed};
use crate::harness::*;

#[test]
fn a_file_gives_the_same_applications_however_it_was_saved() {
    let text = example("list");
    let expected = generate("- -n team").stdin(&text).ok();
    assert!(
        expected.starts_with("---\napiVersion: argoproj.io/v1alpha1\n") && expected.contains("  namespace: team\n")
    );
    let windows = format!("\u{feff}---\n# nothing\n---\n{text}---\n").replace('\n', "\r\n");
    let listed = format!("kind: List\nitems:\n- {}", text.replace('\n', "\n  "));
    for bytes in
        [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes(), listed.into_bytes()]
    {
        assert_eq!(generate("- -n team").stdin(bytes).ok(), expected);
    }
}

#[test]
fn traps_are_warnings_that_strict_turns_into_failure() {
    let text = example("list")
        .replace("{env: dev, branch: main}", "{env: no, branch: 1000000}\n          - {env: no, branch: main}")
        .replace("env: prod", "env: Prod")
        .replace("path: apps/shop", "path: apps/{{app}}")
        .replace("        syncOptions", "      syncOptions")
        .replace("        managedNamespaceMetadata", "      managedNamespaceMetadata");
    let output = generate("- -o name").stdin(&text).exits(0);
    assert_eq!(output.stdout, "shop-false\nshop-false\nshop-Prod\n");
    for words in [
        "warning: standard input: ApplicationSet shop: line 12: spec.generators[0].list.elements[0].env: no is read as false",
        "1e+06",
        "spec.template.spec.source.path: {{app}} has no value",
        "unknown field spec.template.spec.syncOptions",
        "Application \"shop-Prod\": metadata.name is invalid",
        "duplicate Application name \"shop-false\"",
    ] {
        assert!(output.stderr.contains(words), "{words:?} is not in:\n{}", output.stderr);
    }
    assert_eq!(generate("- --strict").stdin(&text).exits(1).stdout, "");
}

#[test]
fn an_error_names_the_file_and_prints_no_application() {
    for (arguments, input, words) in [
        (
            "examples/list examples/matrix --max-rows 1",
            "",
            "examples/list/set.yaml: ApplicationSet shop: spec.generators[0].list: more than 1 rows",
        ),
        ("examples/list -", "a: [", "standard input: invalid YAML at line"),
        ("examples/list -", "just words", "standard input: line 1: expected a Kubernetes object"),
        ("examples/list --max-yaml-bytes 100", "", "larger than the limit of 100 bytes"),
        ("examples/list -", "kind: ApplicationSet", "line 1: a set needs exactly apiVersion argoproj.io/v1alpha1"),
        ("examples/absent.yaml", "", "examples/absent.yaml: No such file"),
        ("examples/clusters/clusters.yaml", "", "no ApplicationSet"),
    ] {
        let output = generate(arguments).stdin(input).exits(1);
        assert!(output.stdout.is_empty() && output.stderr.contains(words), "{arguments}: {output:?}");
    }
}

#[test]
fn params_shows_the_rows_of_a_fetched_repository() {
    let repo = Repo::with(&[("teams/a.yaml", "team: {name: a}\nactive: true"), ("apps/web/all.yaml", "")]);
    let text = example("git").replace("https://git.example.com/fleet.git", &repo.url);
    let listing = parsed(&generate("- --params -o json").stdin(text).ok());
    assert_eq!(
        [&listing[0]["generator"], &listing[0]["rows"][0]["from"]],
        ["spec.generators[0].git", "directory apps/web"]
    );
    assert_eq!(listing[1]["rows"][0]["params"]["team.name"], "a");
}
