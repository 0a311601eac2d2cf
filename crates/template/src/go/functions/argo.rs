//! The functions that Argo CD adds to Sprig.

use appset_formats::yaml;
use serde_json::Value as Json;

use super::json::{self, adopt, to_json};
use super::{Call, Function, Outcome, function, ok};
use crate::error::Fault;
use crate::go::Value;
use crate::go::value::IntType;
use crate::{normalize, slug};

const DEFAULT_SLUG_LENGTH: usize = 50;

pub(super) const FUNCTIONS: &[Function] = &[
    function("normalize", "s", |c| ok(normalize(c.str(0)))),
    function("slugify", "a*", slugify),
    function("toYaml", "A", to_yaml),
    function("fromYaml", "s", |c| match read(c)? {
        Json::Null => ok(Value::Map(Default::default())),
        map @ Json::Object(_) => adopt(c, &map),
        _ => Err("the YAML is not a map".into()),
    }),
    function("fromYamlArray", "s", |c| match read(c)? {
        Json::Null => ok(Value::List(Default::default())),
        list @ Json::Array(_) => adopt(c, &list),
        _ => Err("the YAML is not a list".into()),
    }),
];

/// `slugify [LENGTH [AT_WORD_END]] NAME`
fn slugify(call: &mut Call<'_>) -> Outcome {
    let (length, at_word_end, name) = match call.arguments {
        [] => return ok(""),
        [Value::String(name)] => (DEFAULT_SLUG_LENGTH, true, name),
        [Value::Int(_, IntType::Int), Value::String(name)] => (call.count(0).unwrap_or(0), true, name),
        [Value::Int(_, IntType::Int), Value::Bool(at_word_end), .., Value::String(name)] => {
            (call.count(0).unwrap_or(0), *at_word_end, name)
        }
        _ => return Err("expected a string, after an optional int and bool".into()),
    };
    let name = normalize(name);
    ok(if at_word_end { slug(&name, length) } else { slug(name.get(..length).unwrap_or(&name), 0) })
}

fn to_yaml(call: &mut Call<'_>) -> Outcome {
    // Any space or line break in a string may start an indented line, so that is paid for before it is written.
    let outline = json::text(call.any(0), Some(0), &call.budget.limits)?;
    let cost = |line: &str| (line.len() - line.trim_start().len()) * line.trim_start().split([' ', '\\']).count();
    call.budget.scan(outline.lines().map(cost).sum())?;
    let text = yaml::to_string(&to_json(call.any(0), &call.budget.limits)?);
    ok(text.strip_suffix('\n').unwrap_or(&text))
}

fn read(call: &Call<'_>) -> Result<Json, Fault> {
    yaml::first_document(call.str(0), &yaml::Limits::default()).map_err(|error| error.to_string().into())
}
