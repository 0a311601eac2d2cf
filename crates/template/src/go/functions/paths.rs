//! Sprig's path functions, which are those of Go's `path` package.

use super::{Function, function, ok};

pub(super) const FUNCTIONS: &[Function] = &[
    function("base osBase", "s", |c| {
        let bare = if c.str(0).is_empty() { "." } else { "/" };
        ok(c.str(0).rsplit('/').find(|name| !name.is_empty()).unwrap_or(bare))
    }),
    function("dir osDir", "s", |c| ok(clean(c.str(0).trim_end_matches(|each| each != '/')))),
    function("clean osClean", "s", |c| ok(clean(c.str(0)))),
    function("ext osExt", "s", |c| {
        ok(c.str(0).rfind(['.', '/']).map(|at| &c.str(0)[at..]).filter(|tail| tail.starts_with('.')).unwrap_or(""))
    }),
    function("isAbs osIsAbs", "s", |c| ok(c.str(0).starts_with('/'))),
];

fn clean(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name != ".." || (names.pop_if(|last| *last != "..").is_none() && !absolute) {
            names.push(name);
        }
    }
    match (absolute, names.is_empty()) {
        (true, _) => format!("/{}", names.join("/")),
        (false, true) => ".".into(),
        (false, false) => names.join("/"),
    }
}
