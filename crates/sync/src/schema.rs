//! What a cluster's OpenAPI v3 document says about merging: list keys, patch strategies, quantities.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::object;

/// The document is not OpenAPI v3.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the OpenAPI document: {0}")]
pub struct SchemaError(#[from] serde_json::Error);

/// The schemas of one group and version. The default knows no kind, and treats each as a custom one.
#[derive(Debug, Default, Deserialize)]
pub struct Schemas {
    #[serde(default)]
    schemas: HashMap<Box<str>, Node>,
    #[serde(skip)]
    kinds: HashMap<Box<str>, Box<str>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(rename = "$ref")]
    reference: Option<Box<str>>,
    all_of: Box<[Node]>,
    properties: HashMap<Box<str>, Node>,
    additional_properties: Option<Box<Additional>>,
    items: Option<Box<Node>>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    patch_strategy: Box<str>,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<Box<str>>,
    #[serde(rename = "x-kubernetes-list-type")]
    list_type: Box<str>,
    #[serde(rename = "x-kubernetes-map-type")]
    map_type: Box<str>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    map_keys: Box<[Box<str>]>,
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kinds: Box<[Kind]>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Additional {
    Schema(Node),
    Any(serde::de::IgnoredAny),
}

#[derive(Debug, Deserialize)]
struct Kind {
    kind: Box<str>,
}

/// The Go packages of the API server's own kinds, which alone take strategic merge patches.
const BUILT_IN: [&str; 3] = ["io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."];

impl Schemas {
    /// Reads the body of `/openapi/v3/apis/GROUP/VERSION` or `/openapi/v3/api/v1`, keeping only what merging needs.
    pub fn parse(document: &[u8]) -> Result<Self, SchemaError> {
        #[derive(Deserialize)]
        struct Document {
            #[serde(default)]
            components: Schemas,
        }
        let mut schemas = serde_json::from_slice::<Document>(document)?.components;
        // A type that serves many groups, such as DeleteOptions, is no kind of this one.
        let own = schemas.schemas.iter().filter_map(|(name, node)| match &*node.kinds {
            [only] => Some((only.kind.clone(), name.clone())),
            _ => None,
        });
        schemas.kinds = own.collect();
        Ok(schemas)
    }

    /// Whether the document describes this kind. One fetched before a CRD was installed does not.
    pub fn knows(&self, kind: &str) -> bool {
        self.kinds.contains_key(kind)
    }

    pub(crate) fn is_built_in(&self, object: &Value) -> bool {
        let name = self.kinds.get(object::text(&object["kind"]));
        name.is_some_and(|name| BUILT_IN.iter().any(|package| name.starts_with(package)))
    }

    pub(crate) fn of(&self, object: &Value) -> Schema<'_> {
        let node = self.kinds.get(object::text(&object["kind"])).and_then(|name| self.schemas.get(name));
        Schema { all: self, node }
    }
}

/// The schema of one place in an object, which may be unknown.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    all: &'a Schemas,
    node: Option<&'a Node>,
}

impl<'a> Schema<'a> {
    fn type_name(self) -> Option<&'a str> {
        let node = self.node?;
        let reference = node.reference.as_ref().or_else(|| node.all_of.first()?.reference.as_ref())?;
        reference.strip_prefix("#/components/schemas/")
    }

    fn resolved(self) -> Option<&'a Node> {
        self.type_name().map_or(self.node, |name| self.all.schemas.get(name))
    }

    pub(crate) fn field(self, name: &str) -> Self {
        let node = self.resolved().and_then(|node| match node.additional_properties.as_deref() {
            Some(Additional::Schema(values)) => Some(values),
            _ => node.properties.get(name),
        });
        Self { node, ..self }
    }

    pub(crate) fn item(self) -> Self {
        Self { node: self.resolved().and_then(|node| node.items.as_deref()), ..self }
    }

    /// Whether the keys here are the user's own, as in labels, and not fields of a type.
    pub(crate) fn is_map(self) -> bool {
        self.resolved().is_some_and(|node| node.additional_properties.is_some())
    }

    /// Whether one field manager owns this map as a whole.
    pub(crate) fn is_atomic_map(self) -> bool {
        [self.node, self.resolved()].into_iter().flatten().any(|node| &*node.map_type == "atomic")
    }

    pub(crate) fn is_quantity(self) -> bool {
        self.type_name().is_some_and(|name| name.ends_with(".resource.Quantity"))
    }

    pub(crate) fn has_strategy(self, strategy: &str) -> bool {
        self.node.is_some_and(|node| node.patch_strategy.split(',').any(|own| own == strategy))
    }

    /// The field that identifies an entry in a strategic merge.
    pub(crate) fn merge_key(self) -> Option<&'a str> {
        self.node?.merge_key.as_deref()
    }

    /// The fields that identify an entry in a server-side apply: none in a set, `None` in an atomic list.
    pub(crate) fn map_keys(self) -> Option<Vec<&'a str>> {
        let node = self.node?;
        match &*node.list_type {
            "map" | "set" => Some(node.map_keys.iter().map(|key| &**key).collect()),
            "" if self.has_strategy("merge") => Some(self.merge_key().into_iter().collect()),
            _ => None,
        }
    }
}
