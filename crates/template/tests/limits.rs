//! No template can take a process's time, memory or stack, and none can make it panic.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use appset_template::{Dialect, Error, Limits, MissingKey, Params, Text};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

const GO: Dialect = Dialect::Go(MissingKey::Invalid);
const SMALL: Limits = Limits { steps: 100_000, depth: usize::MAX, output: 100_000 };

fn render(dialect: Dialect, source: &str) -> Result<String, Error> {
    let row = json!({"s": "héllo", "l": [1, "a", null], "m": {"a": {"b": 1}}, "ten": Vec::from_iter(0..10)});
    Ok(Text::compile(source, &dialect, &SMALL)?.render(&Params::new(row.as_object().unwrap()))?.value)
}

#[test]
fn a_runaway_template_is_stopped_at_the_limit_that_it_meets() {
    let grown = |times: usize, step: &str| {
        format!("{{{{$x := \"ab\"}}}}{{{{range {times}}}}}{{{{$x = {step}}}}}{{{{end}}}}{{{{$x}}}}")
    };
    let each = |body: &str| format!("{}{body}{}", "{{#each @root.ten}}".repeat(9), "{{/each}}".repeat(9));
    for (dialect, source, limit) in [
        (GO, "{{range 9000000000}}{{end}}".into(), "steps"),
        (GO, "{{range 9000}}twenty bytes of text{{end}}".into(), "bytes"),
        (GO, "{{define \"r\"}}{{template \"r\" (print (print 1))}}{{end}}{{template \"r\"}}".into(), "levels"),
        (GO, "{{if 1}}".repeat(9000), "levels"),
        (GO, format!("{{{{{}", "(".repeat(9000)), "levels"),
        (GO, grown(60, "print $x $x"), "bytes"),
        (GO, grown(60, "list $x $x"), "limit"),
        (GO, grown(12_000, "list $x"), "levels"),
        (GO, grown(12_000, "dict \"a\" $x"), "levels"),
        (GO, "{{repeat 9000000000000 \"a\"}}".into(), "bytes"),
        (GO, "{{until 9000000000000}}".into(), "bytes"),
        (GO, "{{indent 9000 (repeat 9000 \"\\n\")}}".into(), "bytes"),
        (GO, "{{printf \"%999999v\" .ten}}".into(), "bytes"),
        (GO, "{{regexReplaceAll \".+\" (repeat 9000 \"a\") (repeat 9000 \"$0\")}}".into(), "bytes"),
        (Dialect::Simple, "{{s}}".repeat(20_000), "bytes"),
        (Dialect::Handlebars, each(""), "steps"),
        (Dialect::Handlebars, each("twenty bytes of text"), "bytes"),
        (Dialect::Handlebars, "{{repeat 9000000000000 s}}".into(), "bytes"),
        (Dialect::Handlebars, "{{#if s}}".repeat(70) + &"{{/if}}".repeat(70), "levels"),
        (Dialect::Handlebars, format!("{{{{#if a}}}}{}{{{{/if}}}}", "{{else if a}}".repeat(70)), "levels"),
        (Dialect::Handlebars, format!("{{{{upper {}s{}}}}}", "(upper ".repeat(70), ")".repeat(70)), "levels"),
    ] {
        let error = render(dialect, &source).unwrap_err();
        assert!(error.is_limit() && error.to_string().contains(limit), "{source:.80}: {error}");
    }
}

#[test]
fn nesting_just_under_the_limit_fits_a_threads_stack() {
    let nested = |open: &str, middle: &str, close: &str, depth| open.repeat(depth) + middle + &close.repeat(depth);
    assert_eq!(render(GO, &nested("{{range 1}}", "x", "{{end}}", 249)).unwrap(), "x");
    assert_eq!(render(GO, &format!("{{{{{}}}}}", nested("(print ", "1", ")", 249))).unwrap(), "1");
    assert_eq!(render(Dialect::Handlebars, &nested("{{#if s}}", "x", "{{/if}}", 60)).unwrap(), "x");
    assert_eq!(
        render(Dialect::Handlebars, &format!("{{{{trim {}}}}}", nested("(trim ", "s", ")", 60))).unwrap(),
        "héllo"
    );
}

#[test]
fn handlebars_nested_to_any_depth_is_refused_even_if_quotes_hide_the_nesting() {
    for depth in [70, 600, 4000, 9000] {
        let blocks = "{{#if \"{{/if}}\"}}".repeat(depth) + &"{{/if}}".repeat(depth);
        let calls = format!("{{{{cat {}s{}}}}}", "(cat \")\" ".repeat(depth), ")".repeat(depth));
        assert!(render(Dialect::Handlebars, &blocks).is_err() && render(Dialect::Handlebars, &calls).is_err());
    }
}

#[test]
fn a_map_cannot_be_made_to_contain_itself() {
    for source in ["{{set .m \"me\" (list .m)}}", "{{merge .m (dict \"a\" (dict \"up\" .m))}}"] {
        assert!(render(GO, source).unwrap_err().to_string().contains("cannot contain itself"), "{source}");
    }
}

/// Every function in the manual's table.
fn functions() -> Vec<&'static str> {
    let table =
        include_str!("../../../docs/templates.md").split("\n## Functions\n").nth(1).unwrap().split("\n## ").next();
    table
        .unwrap()
        .lines()
        .filter(|line| line.starts_with('|'))
        .flat_map(|line| line.split('`').skip(1).step_by(2))
        .collect()
}

#[test]
fn every_function_in_the_manual_exists_and_has_a_case() {
    let cases = [
        include_str!("go/language.txt"),
        include_str!("go/strings.txt"),
        include_str!("go/numbers.txt"),
        include_str!("go/collections.txt"),
    ]
    .concat();
    let used: Vec<_> = cases.split(|c: char| !c.is_alphanumeric()).collect();
    assert!(functions().len() > 150);
    for name in functions() {
        assert!(Text::compile(&format!("{{{{{name}}}}}"), &GO, &SMALL).is_ok() && used.contains(&name), "{name}");
    }
}

const PIECES: &str = "{{|}}|{{- | -}}|if |else |end|range |with |define |template |block |break|\"a\"|\"|`|'|\\|(|)|.|.s|.l|$|$x|:=| = |, \
    | |\n|/*|*/|1|0x|-|é|print |nil|#if |#each |/if|/each|s|@root|../|this|~|{|}|[|]|!|>";
const ARGUMENTS: &str = "0 1 -1 3 7 9223372036854775807 -9223372036854775808 1.5 1e300 true nil \"\" \"é\" \"a,é/\\n\" \"%\" \
    \"2006é.00\" \"1.2.3\" \"1h\" .s .l .m .missing (list) (dict) now (float64\t\"NaN\")";

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_renders_or_fails_in_any_dialect(pieces in prop::collection::vec(select(Vec::from_iter(PIECES.split('|'))), 0..12)) {
        let source = format!("{{{{{}}}}}", pieces.concat());
        for dialect in [Dialect::Simple, GO, Dialect::Handlebars] {
            prop_assert!(render(dialect, &source).map_or_else(|error| !error.is_limit(), |out| out.len() <= SMALL.output));
        }
    }

    #[test]
    fn any_call_gives_a_value_or_names_its_function(
        name in select(functions()),
        arguments in prop::collection::vec(select(Vec::from_iter(ARGUMENTS.split(' '))), 4),
    ) {
        for count in 0..=arguments.len() {
            if let Err(error) = render(GO, &format!("{{{{{name} {}}}}}", arguments[..count].join(" "))) {
                prop_assert!(error.is_limit() || error.to_string().contains(&format!("calling {name}:")), "{error}");
            }
        }
    }

    #[test]
    fn printf_takes_any_format(format in "[-%+# 0-3.*\\[\\]vdsqxXfegcUTé]{0,12}") {
        let result = render(GO, &format!("{{{{printf `{format}` 2 .s .l 1.5 nil}}}}"));
        prop_assert!(result.as_ref().map_or_else(Error::is_limit, |_| true), "{result:?}");
    }

    #[test]
    fn a_quoted_string_reads_back_as_itself(text in any::<String>()) {
        let row = json!({"text": text});
        let params = Params::new(row.as_object().unwrap());
        let quoted = Text::compile("{{quote .text}}", &GO, &SMALL).unwrap().render(&params).unwrap().value;
        prop_assert_eq!(render(GO, &format!("{{{{{quoted}}}}}")).unwrap(), text);
    }
}
