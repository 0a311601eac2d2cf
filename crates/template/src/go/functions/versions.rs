//! Sprig's semantic version functions.

use appset_formats::version::{Constraint, Version};

use super::{Function, function, ok};
use crate::go::methods::version_value;

pub(super) const FUNCTIONS: &[Function] = &[
    function("semver", "s", |c| version_value(c.str(0))),
    function("semverCompare", "ss", |c| {
        let verdict = Constraint::parse(c.str(0)).and_then(|wanted| Ok(wanted.matches(&Version::parse(c.str(1))?)));
        ok(verdict.map_err(|error| error.to_string())?)
    }),
];
