//! Reading and editing the fields that every Kubernetes object has. A missing field reads as empty.

use serde_json::{Map, Value};

/// A string, or `""` for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list's entries, or none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The group and the version in `apiVersion`.
pub fn group_version(object: &Value) -> (&str, &str) {
    let api_version = text(&object["apiVersion"]);
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// The group and the kind.
pub fn group_kind(object: &Value) -> (&str, &str) {
    (group_version(object).0, text(&object["kind"]))
}

/// `metadata.name`.
pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// `metadata.namespace`.
pub fn namespace(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

/// One annotation.
pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}

/// One label.
pub fn label<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["labels"][key].as_str()
}

/// The entries of a comma-separated annotation.
pub fn annotation_list<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    annotation(object, key).unwrap_or_default().split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

/// Whether the object carries this finalizer.
pub fn has_finalizer(object: &Value, finalizer: &str) -> bool {
    items(&object["metadata"]["finalizers"]).iter().any(|entry| entry == finalizer)
}

/// Whether the object's deletion has begun.
pub fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// Sets the field at `path`, making the maps that lead to it. Where something other than a map is
/// in the way it stays, so that the API server reports the malformed manifest.
pub fn set(object: &mut Value, path: &[&str], value: impl Into<Value>) {
    let mut place = object;
    for key in path {
        if place.is_null() {
            *place = Value::Object(Map::new());
        }
        let Value::Object(map) = place else { return };
        place = map.entry(*key).or_insert(Value::Null);
    }
    *place = value.into();
}

/// Removes the field at `path` and returns it.
pub fn remove(object: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    parents.iter().try_fold(object, |place, key| place.get_mut(*key))?.as_object_mut()?.remove(*last)
}

/// Sets one annotation.
pub fn set_annotation(object: &mut Value, key: &str, value: &str) {
    set(object, &["metadata", "annotations", key], value);
}

/// Removes one annotation and returns it.
pub fn remove_annotation(object: &mut Value, key: &str) -> Option<Value> {
    remove(object, &["metadata", "annotations", key])
}
