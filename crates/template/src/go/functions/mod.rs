//! The functions of a Go template: Go's own, Sprig's by family, and Argo CD's.

mod argo;
mod builtin;
mod call;
mod case;
mod dates;
mod decimal;
mod defaults;
mod dicts;
mod encoding;
mod json;
mod lists;
mod numbers;
mod paths;
mod random;
mod regexes;
mod strings;
mod types;
mod urls;
mod versions;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Value;
use crate::error::Fault;
pub(crate) use call::Call;
pub(crate) use json::to_json;
pub(crate) use regexes::Regexes;

pub(crate) type Outcome = Result<Value, Fault>;

/// A function, and the arguments that it takes.
#[derive(Debug)]
pub(crate) struct Function {
    /// Its names, separated by spaces.
    pub names: &'static str,
    /// A letter for each argument, checked before `body` runs. A final `*` repeats the last one any number of times.
    ///
    /// `s` string, `i` int, `f` float, `b` bool, `t` time, `l` list, `m` map or nil, `w` map, `a` anything.
    /// `L` and `A` are `l` and `a` for a function that goes through all that the argument holds, and so pays for it.
    signature: &'static str,
    body: fn(&mut Call<'_>) -> Outcome,
}

pub(super) const fn function(
    names: &'static str,
    signature: &'static str,
    body: fn(&mut Call<'_>) -> Outcome,
) -> Function {
    Function { names, signature, body }
}

pub(super) fn ok(value: impl Into<Value>) -> Outcome {
    Ok(value.into())
}

const FAMILIES: &[&[Function]] = &[
    argo::FUNCTIONS,
    builtin::FUNCTIONS,
    case::FUNCTIONS,
    dates::FUNCTIONS,
    decimal::FUNCTIONS,
    defaults::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    json::FUNCTIONS,
    lists::FUNCTIONS,
    numbers::FUNCTIONS,
    paths::FUNCTIONS,
    random::FUNCTIONS,
    regexes::FUNCTIONS,
    strings::FUNCTIONS,
    types::FUNCTIONS,
    urls::FUNCTIONS,
    versions::FUNCTIONS,
];

static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let functions = FAMILIES.iter().copied().flatten();
    functions.flat_map(|function| function.names.split(' ').map(move |name| (name, function))).collect()
});

pub(crate) fn find(name: &str) -> Option<(&'static str, &'static Function)> {
    BY_NAME.get_key_value(name).map(|(name, function)| (*name, *function))
}
