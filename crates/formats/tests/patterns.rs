//! Globs, regular expressions and version constraints match as their Go originals do.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use appset_formats::glob::{Glob, Mode};
use appset_formats::regexp;
use appset_formats::version::{Constraint, Version};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const MODES: [Mode; 5] = [Mode::Pathspec, Mode::Path, Mode::Doublestar, Mode::Project, Mode::ProjectPath];

#[test]
fn each_mode_has_its_own_idea_of_stars_braces_and_classes() {
    // A letter for each of `MODES` that matches.
    for (pattern, text, expected) in [
        ("apps/*", "apps/a", "xxxxx"),
        ("apps/*", "apps/a/b", "x--x-"),
        ("apps/**", "apps/a/b", "x-xxx"),
        ("apps/**", "apps", "--x--"),
        ("apps/**/c.json", "apps/c.json", "--x--"),
        ("**/c.json", "a/b/c.json", "x-xxx"),
        ("apps/**.json", "apps/a/c.json", "x--xx"),
        ("https://**.git", "https://example.com/a/b.git", "x--xx"),
        ("apps", "apps/a", "x----"),
        ("./apps//", "apps/a", "x----"),
        ("a?b", "a/b", "x--x-"),
        ("{a,b/*}.c", "b/x.c", "--xxx"),
        ("{a,b}", "{a,b}", "xx---"),
        ("[!a]", "b", "x-xxx"),
        ("[^a]", "b", "xxx--"),
        ("[a-c]\\*.", "b*.", "xxxxx"),
        ("a.c", "abc", "-----"),
    ] {
        let marks = MODES.map(|mode| if Glob::new(pattern, mode).unwrap().matches(text) { "x" } else { "-" });
        assert_eq!(marks.concat(), expected, "{pattern} on {text}");
    }
}

#[test]
fn a_malformed_glob_is_an_error() {
    let anywhere = ["a[b", "a\\", "[z-a]"].into_iter().flat_map(|pattern| MODES.map(|mode| (pattern, mode)));
    for (pattern, mode) in anywhere.chain([("{a", Mode::Doublestar), ("../a", Mode::Pathspec), (":!a", Mode::Pathspec)])
    {
        assert!(Glob::new(pattern, mode).unwrap_err().to_string().starts_with("invalid pattern"), "{pattern}");
    }
}

#[test]
fn regular_expressions_follow_gos_syntax() {
    for (pattern, text, expected) in [
        (r"\w+", "éa_1é", "a_1"),
        (r"[^\d\s]+", "1 ٣a", "٣a"),
        (r"\bx", "éx", "x"),
        (r"{{a{2}}}", "{{aa}}", "{{aa}}"),
        (r"[][&&]+", "a[]&", "[]&"),
        (r"[\w-.]+", "a-b.c/", "a-b.c"),
        (r"\Q*.\E\<\p{Greek}[[:digit:]]", "*.<α1", "*.<α1"),
    ] {
        assert_eq!(regexp::compile(pattern).unwrap().find(text).unwrap().as_str(), expected, "{pattern}");
    }
    assert_eq!(regexp::compile("(").unwrap_err().to_string(), "invalid regular expression \"(\": unclosed group");
}

#[test]
fn constraints_admit_the_versions_that_helm_admits() {
    let versions =
        "0.0.3 0.2.3 0.3.0 1.0.0 1.2.0 1.2.3-rc 1.2.3 1.3.0 2.0.0".split(' ').map(|text| Version::parse(text).unwrap());
    for (constraint, expected) in [
        ("*", "xxxxx-xxx"),
        ("1.2.x", "----x-x--"),
        ("!=1.2", "xxxx---xx"),
        (">1", "--------x"),
        ("> 1.2", "-------xx"),
        ("<=1.2", "xxxxx-x--"),
        ("~1", "---xx-xx-"),
        ("~1.2.3", "------x--"),
        ("^1.2.3", "------xx-"),
        ("^0.2", "-x-------"),
        ("^0", "xxx------"),
        (">=1.2.3-0, <2", "-----xxx-"),
        ("v1.2.3 - 1.3", "------xx-"),
        ("<0.2||>=2", "x-------x"),
    ] {
        let parsed = Constraint::parse(constraint).unwrap();
        let marks: String = versions.clone().map(|version| if parsed.matches(&version) { 'x' } else { '-' }).collect();
        assert_eq!(marks, expected, "{constraint}");
    }
    for text in ["", "main", "HEAD", "==1", "1,", "1.2.3.4", ">=1<2", "- 1"] {
        assert!(Constraint::parse(text).is_err(), "{text}");
    }
}

#[test]
fn versions_are_completed_and_ordered_by_precedence() {
    let versions =
        ["1.0.0-2", "1.0.0-10", "1.0.0-a", "v1+z", "1.2", "1.10.0"].map(|text| Version::parse(text).unwrap());
    assert!(versions.is_sorted_by(|a, b| a < b));
    assert_eq!((versions[3].to_string(), &versions[3]), ("1.0.0+z".into(), &Version::parse("1.0.0").unwrap()));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_glob_with_every_character_escaped_matches_only_itself(text in "[-a*?\\[\\]{},.^$é\\\\]{1,8}") {
        let pattern: String = text.chars().flat_map(|c| ['\\', c]).collect();
        for glob in MODES.map(|mode| Glob::new(&pattern, mode).unwrap()) {
            let longer = format!("{text}a");
            prop_assert!(glob.matches(&text) && !glob.matches(&longer));
        }
    }

    #[test]
    fn a_glob_that_passes_our_checks_always_compiles(pattern in "[-a/*?!^\\[\\]{},.&~é\\\\]{0,10}") {
        for error in MODES.into_iter().filter_map(|mode| Glob::new(&pattern, mode).err()) {
            prop_assert!(!error.to_string().contains("too complex"), "{error}");
        }
    }

    #[test]
    fn a_version_satisfies_itself_and_no_other_text_panics(text in "[-v0-2.x*+ ,|<>=~^é{}\\[\\]\\\\Qp]{0,9}", version in "v?[0-2](\\.[0-2]){0,2}(-rc)?") {
        let _ = (Constraint::parse(&text), Version::parse(&text), regexp::compile(&text));
        for operator in ["", "~", "^", ">=", "<="] {
            let constraint = Constraint::parse(&format!("{operator}{version}")).unwrap();
            prop_assert!(constraint.matches(&Version::parse(&version).unwrap()));
        }
    }
}
