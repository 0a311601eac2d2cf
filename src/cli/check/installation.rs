//! Settings, Secrets and fields that appset would refuse or pass over.

use appset_crds::unknown_fields;

use super::report::{Report, Topic};
use crate::cluster::ClusterSecret;
use crate::context::Context;
use crate::settings::CONFIG_MAP;

/// How the keys of `argocd-cm` start that appset passes over, and what follows from that.
const UNREAD_KEYS: [(&str, &str); 3] = [
    ("resource.customizations.knownTypeFields.", "a quantity that an operator respells there counts as drift"),
    ("resource.includeEventLabelKeys", "events carry no labels of their Application or its project"),
    ("resource.excludeEventLabelKeys", "events carry no labels of their Application or its project"),
];
const AUTO_LABEL: &str = "argocd.argoproj.io/auto-label-cluster-info";
const VERSION_LABEL: &str = "argocd.argoproj.io/kubernetes-version";

pub(super) fn check(context: &Context, report: &mut Report) {
    let hub = &context.hub;
    if let Err(error) = context.settings.current().check() {
        report.find(Topic::Settings, format!("ConfigMap {CONFIG_MAP}"), error);
    }
    let settings = hub.config_maps.get(&hub.own(CONFIG_MAP)).map(|found| found.value()).unwrap_or_default();
    for key in settings["data"].as_object().into_iter().flat_map(|data| data.keys()) {
        if let Some((_, consequence)) = UNREAD_KEYS.iter().find(|(start, _)| key.starts_with(start)) {
            report.note(Topic::Feature, format!("ConfigMap {CONFIG_MAP}"), format!("{key} is not read; {consequence}"));
        }
    }
    for secret in hub.secrets.list() {
        let subject = format!("Secret {}", secret.name);
        match ClusterSecret::parse(&secret.value()) {
            Ok(Some(cluster)) if cluster.labels.get(AUTO_LABEL).is_some_and(|value| value == "true") => {
                let message = format!("{AUTO_LABEL} has no effect; the label {VERSION_LABEL} is not kept up to date");
                report.note(Topic::Feature, subject, message);
            }
            Ok(_) => {}
            Err(error) => report.find(Topic::Settings, subject, error),
        }
    }
    for (kind, store) in
        [("Application", &hub.applications), ("ApplicationSet", &hub.sets), ("AppProject", &hub.projects)]
    {
        for object in store.list() {
            for field in unknown_fields(&object.value()) {
                report.find(Topic::Feature, format!("{kind} {}", object.name), field);
            }
        }
    }
}
