//! The patterns of a project: destinations and kinds.

use appset_crds::{ApplicationDestination, ClusterResourceRestrictionItem, GroupKind};
use appset_formats::glob::{self, Glob, Mode};
use appset_sync::ResourceKey;

pub(super) fn globs(patterns: &[String]) -> Result<Vec<Glob>, glob::Error> {
    patterns.iter().map(|pattern| Glob::new(pattern, Mode::Project)).collect()
}

/// A glob, or with a leading `!` everything but it.
#[derive(Debug)]
pub(super) struct Negatable {
    glob: Glob,
    negated: bool,
}

impl Negatable {
    pub fn new(pattern: &str, mode: Mode) -> Result<Self, glob::Error> {
        let body = pattern.strip_prefix('!');
        Ok(Self { glob: Glob::new(body.unwrap_or(pattern), mode)?, negated: body.is_some() })
    }

    pub fn admits(&self, text: &str) -> bool {
        self.glob.matches(text) != self.negated
    }

    pub fn denies(&self, text: &str) -> bool {
        self.negated && self.glob.matches(text)
    }

    pub fn names(&self, text: &str) -> bool {
        !self.negated && self.glob.matches(text)
    }
}

/// One entry of `destinations`.
#[derive(Debug)]
pub(super) struct Destination {
    server: Negatable,
    name: Negatable,
    namespace: Negatable,
}

impl Destination {
    pub fn new(entry: &ApplicationDestination) -> Result<Self, glob::Error> {
        Ok(Self {
            server: Negatable::new(&entry.server, Mode::Project)?,
            name: Negatable::new(&entry.name, Mode::Project)?,
            namespace: Negatable::new(&entry.namespace, Mode::Project)?,
        })
    }

    pub fn covers_cluster(&self, server: &str, name: &str) -> bool {
        self.server.admits(server) || (!name.is_empty() && self.name.admits(name))
    }

    pub fn admits(&self, server: &str, name: &str, namespace: &str) -> bool {
        self.covers_cluster(server, name) && self.namespace.admits(namespace)
    }

    /// As in Argo CD, a denied name is denied in every namespace, and a denied server only in the entry's.
    pub fn denies(&self, server: &str, name: &str, namespace: &str) -> bool {
        !self.admits(server, name, namespace)
            && (self.name.denies(name)
                || (self.server.denies(server) && self.namespace.admits(namespace))
                || (self.namespace.denies(namespace) && self.covers_cluster(server, name)))
    }
}

/// A list of patterns of resources.
#[derive(Debug, Default)]
pub(super) struct Resources(Vec<[Glob; 3]>);

impl Resources {
    /// From patterns of group, kind and name. An empty name means any.
    pub fn new<'a>(entries: impl Iterator<Item = [&'a str; 3]>, mode: Mode) -> Result<Self, glob::Error> {
        let entry = |[group, kind, name]: [&str; 3]| {
            let name = if name.is_empty() { Glob::new("*", Mode::Project) } else { Glob::new(name, mode) };
            Ok([Glob::new(group, mode)?, Glob::new(kind, mode)?, name?])
        };
        entries.map(entry).collect::<Result<_, _>>().map(Self)
    }

    pub fn of_kinds(list: &[GroupKind]) -> Result<Self, glob::Error> {
        Self::new(list.iter().map(|item| [&*item.group, &item.kind, ""]), Mode::Path)
    }

    pub fn of_items(list: &[ClusterResourceRestrictionItem]) -> Result<Self, glob::Error> {
        Self::new(list.iter().map(|item| [&*item.group, &item.kind, &item.name]), Mode::Path)
    }

    pub fn contains(&self, key: &ResourceKey) -> bool {
        self.0
            .iter()
            .any(|[group, kind, name]| kind.matches(&key.kind) && group.matches(&key.group) && name.matches(&key.name))
    }
}
