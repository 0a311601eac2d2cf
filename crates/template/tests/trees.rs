//! Templates over a tree, in each dialect: what is rendered, what is reported, and the examples in the manual.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use appset_template::{Dialect, Error, Finding, Limits, MissingKey, Params, Rendered, Template, Text, display, slug};
use serde_json::{Value, json};

const GO: Dialect = Dialect::Go(MissingKey::Invalid);

fn render(dialect: Dialect, template: Value, row: Value) -> Result<Rendered, Error> {
    Template::compile(&template, &dialect, &Limits::default())?.render(&Params::new(row.as_object().unwrap()))
}

fn listed(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{}: {}", finding.field, finding.text)).collect()
}

#[test]
fn keys_and_strings_are_rendered_once_and_all_else_passes_through() {
    for (dialect, tag) in [(Dialect::Simple, "{{ a }}"), (GO, "{{.a}}"), (Dialect::Handlebars, "{{a}}")] {
        let template = json!({tag: [tag, 1, null, {}, []]});
        let rendered = render(dialect, template, json!({"a": "{{b}} <&>", "b": "no"})).unwrap();
        assert_eq!(rendered.value, json!({"{{b}} <&>": ["{{b}} <&>", 1, null, {}, []]}));
    }
}

#[test]
fn what_had_no_value_is_reported_once_with_its_field() {
    for (dialect, tag, printed, reported) in [
        (Dialect::Simple, "{{ gone }}", "{{ gone }}", "a.b[0]: gone"),
        (GO, "{{ .gone }}", "<no value>", "a.b[0]: .gone"),
        (Dialect::Handlebars, "{{gone}}", "", "a.b[0]: gone"),
    ] {
        let rendered = render(dialect, json!({"a": {"b": [tag.repeat(2)]}}), json!({})).unwrap();
        assert_eq!(rendered.value["a"]["b"][0], printed.repeat(2));
        assert_eq!(listed(&rendered.unresolved), [reported]);
    }
}

#[test]
fn a_number_printed_with_an_exponent_is_reported() {
    let rendered = render(GO, json!({"a": "{{.id}}", "b": "{{int .id}}"}), json!({"id": 12_345_678})).unwrap();
    assert_eq!(listed(&rendered.exponents), ["a: 1.2345678e+07"]);
}

#[test]
fn the_default_dialect_takes_only_strings_and_refuses_a_tag_left_open_after_another() {
    let row = json!({"a.b": "x", "n": 1});
    assert_eq!(
        render(Dialect::Simple, json!(["{{a.b}}{{n}}", "{{ open"]), row.clone()).unwrap().value,
        json!(["x{{n}}", "{{ open"])
    );
    let error = render(Dialect::Simple, json!({"f": "{{a.b}} {{ open"}), row).unwrap_err();
    assert_eq!(error.to_string(), "f: line 1, column 9: {{ is never closed");
}

#[test]
fn an_error_gives_the_field_the_position_and_the_cause() {
    for (dialect, source, expected) in [
        (
            GO,
            "é\n é{{ .a | upper }}",
            "line 2, column 11: error calling upper: wrong type for argument 1: expected string, got float64",
        ),
        (GO, "a {{if .a}}", "line 1, column 5: this block has no {{end}}"),
        (Dialect::Handlebars, "a\n {{#if a}}{{shout a}}{{/if}}", "line 2, column 11: helper \"shout\" not defined"),
        (
            Dialect::Handlebars,
            "a {{upper a}}",
            "line 1, column 3: error calling upper: wrong type for argument 1: expected string, got int",
        ),
        (Dialect::Handlebars, "{{> row}}", "line 1, column 1: partials and decorators are not supported"),
    ] {
        let error = render(dialect, json!({"spec": {"path": source}}), json!({"a": 1})).unwrap_err();
        assert_eq!((error.to_string(), error.is_limit()), (format!("spec.path: {expected}"), false));
    }
    assert!(Dialect::go(["missingkey=skip"]).unwrap_err().to_string().starts_with("goTemplateOptions: unknown option"));
}

#[test]
fn set_in_the_name_is_seen_by_later_fields_and_templates_but_not_by_the_next_render() {
    let source = json!({"annotations": "{{.mark}}", "name": "{{.mark}}{{$_ := set . \"mark\" \"set\"}}"});
    let template = Template::compile(&source, &GO, &Limits::default()).unwrap();
    let row = json!({"mark": "fresh"});
    for _ in 0..2 {
        let params = Params::new(row.as_object().unwrap());
        assert_eq!(template.render(&params).unwrap().value, json!({"annotations": "set", "name": "fresh"}));
        let later = Text::compile("{{.mark}}", &GO, &Limits::default()).unwrap();
        assert_eq!(later.render(&params).unwrap().value, "set");
    }
}

#[test]
fn a_missing_key_of_a_map_of_strings_is_empty() {
    let text =
        Text::compile("{{range .all}}[{{index .labels \"a\"}}{{index .other \"a\"}}]{{end}}", &GO, &Limits::default());
    let row = json!({"all": [{"labels": {}, "other": {}}]});
    let rendered = text.unwrap().render(&Params::typed(row.as_object().unwrap(), &["all.*.labels"]));
    assert_eq!(rendered.unwrap().value, "[<no value>]");
}

#[test]
fn in_handlebars_a_parameter_may_share_its_name_with_a_helper() {
    let rendered =
        render(Dialect::Handlebars, json!("{{title}} {{title title}} {{now}}"), json!({"title": "a"})).unwrap();
    assert_eq!(rendered.value, "a A ");
}

#[test]
fn slugs_and_values_print_as_the_generators_need() {
    assert_eq!(slug("Café & Bar/don't_@home!", 0), "cafe-and-bar-dont_athome");
    assert_eq!([slug("one-two", 7), slug("one-two", 6), slug("one-two", 2)], ["one-two", "one", "on"]);
    assert_eq!(display(&json!({"b": [1_000_000, null], "a": "x"})), "map[a:x b:[1e+06 <nil>]]");
}

#[test]
fn the_examples_in_the_manual_give_what_it_says() {
    let manual = include_str!("../../../docs/templates.md");
    let row = appset_formats::yaml::first_document(
        manual.split("```").nth(1).unwrap().trim_start_matches("yaml"),
        &Default::default(),
    );
    for (heading, dialect) in
        [("The default dialect", Dialect::Simple), ("Go templates", GO), ("Handlebars", Dialect::Handlebars)]
    {
        let section = manual.split(&format!("\n## {heading}\n")).nth(1).unwrap().split("\n## ").next().unwrap();
        let examples: Vec<_> = section
            .lines()
            .filter_map(|line| line.strip_prefix("| `")?.strip_suffix("` |")?.split_once("` | `"))
            .collect();
        assert!(examples.len() >= 3, "{heading}");
        for (source, expected) in examples {
            let rendered = render(dialect, source.replace("\\|", "|").into(), row.clone().unwrap());
            assert_eq!(rendered.unwrap().value, expected, "{source}");
        }
    }
}
