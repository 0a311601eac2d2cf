//! The identity of an object in a cluster.

use std::fmt;

use serde_json::Value;

use crate::object;

/// Names one object in one cluster, at whichever version it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceKey {
    /// The API group, empty for the core group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    /// Empty for a manifest that has only a `generateName`.
    pub name: String,
}

impl ResourceKey {
    /// A key from its parts.
    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The key that an object states for itself.
    pub fn of(object: &Value) -> Self {
        let (group, kind) = object::group_kind(object);
        Self::new(group, kind, object::namespace(object), object::name(object))
    }

    /// Whether the object is of this group and kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }

    /// Whether the object is a CustomResourceDefinition.
    pub fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// Whether the object is a Namespace.
    pub fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }

    /// Whether the object is a Secret.
    pub fn is_secret(&self) -> bool {
        self.is("", "Secret")
    }

    /// Whether the object is an Application.
    pub fn is_application(&self) -> bool {
        self.is("argoproj.io", "Application")
    }
}

/// `group/Kind/namespace/name`, as Argo CD prints a key.
impl fmt::Display for ResourceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.group, self.kind, self.namespace, self.name)
    }
}
