//! Sync options, compare options and waves, as annotations and lists state them.

use serde_json::Value;

use crate::object;

/// The annotation that holds one object's sync options.
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
/// The annotation that holds compare options.
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";

fn value_of<'a>(entry: &'a str, name: &str) -> Option<&'a str> {
    entry.strip_prefix(name)?.strip_prefix('=')
}

/// The value of `name` in a list of `Name=value` options, such as `syncPolicy.syncOptions`.
pub fn listed<'a>(options: &'a [String], name: &str) -> Option<&'a str> {
    options.iter().find_map(|entry| value_of(entry, name))
}

/// The value of `name` in the object's own sync options.
pub fn annotated<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object::annotation_list(object, SYNC_OPTIONS).find_map(|entry| value_of(entry, name))
}

/// The value of `name` for one object: its own, or else that of the whole sync.
pub fn effective<'a>(object: &'a Value, options: &'a [String], name: &str) -> Option<&'a str> {
    annotated(object, name).or_else(|| listed(options, name))
}

/// Whether the object or the whole sync sets `name`, one of the options that an object cannot turn off.
pub fn is_on(object: &Value, options: &[String], name: &str) -> bool {
    [annotated(object, name), listed(options, name)].contains(&Some("true"))
}

/// Whether the object's compare options hold exactly `option`, such as `IgnoreExtraneous`.
pub fn has_compare_option(object: &Value, option: &str) -> bool {
    object::annotation_list(object, COMPARE_OPTIONS).any(|entry| entry == option)
}

/// The object's sync wave, or else its Helm hook weight. What is not a number counts as absent.
pub fn wave(object: &Value) -> i64 {
    [SYNC_WAVE, HELM_WEIGHT].iter().find_map(|key| object::annotation(object, key)?.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_objects_own_option_wins_over_the_syncs() {
        let object = json!({"metadata": {"annotations": {SYNC_OPTIONS: "PruneLast=true, Prune=false"}}});
        let options = ["Prune=confirm".to_owned(), "Replace=true".to_owned()];
        let found = ["Prune", "Replace", "Force"].map(|name| effective(&object, &options, name));
        assert_eq!(found, [Some("false"), Some("true"), None]);
    }

    #[test]
    fn an_object_cannot_turn_off_what_is_on_for_the_sync() {
        let object = json!({"metadata": {"annotations": {SYNC_OPTIONS: "PruneLast=false"}}});
        assert!(is_on(&object, &["PruneLast=true".to_owned()], "PruneLast") && !is_on(&object, &[], "PruneLast"));
    }

    #[test]
    fn a_wave_that_is_no_number_falls_back_to_the_helm_weight() {
        let of = |annotations: Value| wave(&json!({"metadata": {"annotations": annotations}}));
        assert_eq!(of(json!({SYNC_WAVE: "-2", HELM_WEIGHT: "5"})), -2);
        assert_eq!(of(json!({SYNC_WAVE: "first", HELM_WEIGHT: "5"})), 5);
        assert_eq!(of(json!(null)), 0);
    }
}
