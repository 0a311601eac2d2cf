//! Sprig's functions that ask about types.

use super::{Function, function, ok};
use crate::go::Value;
use crate::go::value::IntType;

pub(super) const FUNCTIONS: &[Function] = &[
    function("typeOf", "a", |c| ok(c.any(0).type_name())),
    function("typeIs", "sa", |c| ok(c.any(1).type_name() == c.str(0))),
    function("typeIsLike", "sa", |c| ok(matches!(c.any(1).type_name().strip_suffix(c.str(0)), Some("" | "*")))),
    function("kindOf", "a", |c| ok(kind(c.any(0)))),
    function("kindIs", "sa", |c| ok(kind(c.any(1)) == c.str(0))),
    function("deepEqual", "AA", |c| ok(c.any(0) == c.any(1))),
];

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Missing | Value::Nil => "invalid",
        Value::Int(_, IntType::Month | IntType::Weekday) => "int",
        Value::List(_) => "slice",
        Value::Map(_) => "map",
        Value::Time(_) => "struct",
        Value::Version(_) => "ptr",
        _ => value.type_name(),
    }
}
