//! What a repository's names stand for.

use std::collections::BTreeMap;

use crate::source::resolve::{highest, range};

/// The commit of each ref, with annotated tags peeled.
#[derive(PartialEq)]
pub struct Refs(BTreeMap<Box<str>, Box<str>>);

impl Refs {
    /// Reads the output of `ls-remote`, where a tag's commit follows the tag.
    pub fn parse(listing: &str) -> Self {
        let mut refs = BTreeMap::new();
        for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')).filter(|(id, _)| is_commit(id)) {
            refs.insert(name.trim_end_matches("^{}").into(), id.into());
        }
        Self(refs)
    }

    /// As in Argo CD, a range that some tag satisfies comes first, and a branch comes before a tag of the same name.
    pub fn find(&self, target: &str, tag_prefix: &str) -> Option<&str> {
        let target = if target.is_empty() { "HEAD" } else { target };
        let tags = format!("refs/tags/{tag_prefix}");
        let versions = self.0.keys().filter_map(|name| name.strip_prefix(&tags));
        let in_range =
            range(target).and_then(|range| highest(&range, versions)).map(|version| format!("{tags}{version}"));
        let prefixed = (!tag_prefix.is_empty()).then(|| format!("{tags}{target}"));
        let named = ["", "refs/heads/", "refs/tags/", "refs/"].map(|namespace| format!("{namespace}{target}"));
        in_range.into_iter().chain(prefixed).chain(named).find_map(|name| self.0.get(name.as_str())).map(|id| &**id)
    }
}

pub fn is_commit(text: &str) -> bool {
    text.len() == 40 && is_abbreviation(text)
}

pub fn is_abbreviation(text: &str) -> bool {
    (7..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_ranges_and_prefixes_find_their_commit() {
        let names = [
            "HEAD",
            "refs/heads/2.x",
            "refs/heads/both",
            "refs/pull/7/head",
            "refs/tags/both",
            "refs/tags/v1.10.0",
            "refs/tags/v1.10.0^{}",
            "refs/tags/v1.9.0",
            "refs/tags/v1.11.0-rc1",
            "refs/tags/ui/1.2.0",
        ];
        let refs =
            Refs::parse(&names.iter().enumerate().map(|(n, name)| format!("{n:040}\t{name}\n")).collect::<String>());
        let cases = [
            ("", "", Some(0)),
            ("2.x", "", Some(1)),
            ("both", "", Some(2)),
            ("refs/pull/7/head", "", Some(3)),
            ("refs/tags/both", "", Some(4)),
            ("1.*", "", Some(6)),
            ("<1.10", "", Some(7)),
            ("1.*", "ui/", Some(9)),
            ("1.2.0", "ui/", Some(9)),
            ("1.9", "", None),
            ("3.*", "", None),
        ];
        for (target, prefix, line) in cases {
            assert_eq!(refs.find(target, prefix).map(|id| id.parse().unwrap()), line, "{target}");
        }
    }
}
