//! Finding the Lua script that judges a kind, and running it away from the workers.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use appset_formats::glob::{Glob, Mode};
use appset_sync::ResourceKey;
use appset_sync::health::{self, Health, Script, ScriptError};
use parking_lot::Mutex;
use serde_json::Value;

use super::rules::matches;
use super::{Error, hash};
use crate::settings::Settings;

const FILE: &str = "health.lua";
/// Past the sandbox's own limits: only a call that counts no instructions, such as a pattern match, takes this long.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Scripts {
    by_kind: BTreeMap<String, String>,
    by_pattern: Vec<(Glob, String)>,
    /// Scripts with a run past its deadline. None is started again until that run ends.
    stuck: Arc<Mutex<HashSet<u64>>>,
}

fn unreadable(path: &Path, cause: impl ToString) -> Error {
    Error::Scripts { path: path.to_owned(), cause: cause.to_string() }
}

/// Folders by name, without the hidden ones in which a mounted ConfigMap keeps its versions.
fn folders(parent: &Path) -> Result<BTreeMap<String, PathBuf>, Error> {
    let entries = fs::read_dir(parent).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let named = entries.map_err(|error| unreadable(parent, error))?.into_iter();
    let named = named.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    Ok(named.filter(|(name, path)| !name.starts_with('.') && path.is_dir()).collect())
}

impl Scripts {
    /// Reads a folder laid out as Argo CD's `resource_customizations`, where `_` in a name is a wildcard.
    pub fn load(folder: Option<&Path>) -> Result<Self, Error> {
        let mut scripts = Self::default();
        let Some(folder) = folder else { return Ok(scripts) };
        for (group, path) in folders(folder)? {
            let kinds = folders(&path)?.into_iter().map(|(kind, path)| (format!("{group}/{kind}"), path));
            // A kind of the core group lies at the top.
            for (name, path) in kinds.chain([(group.clone(), path)]) {
                let file = path.join(FILE);
                if !file.exists() {
                    continue;
                }
                let bytes = fs::read(&file).map_err(|error| unreadable(&file, error))?;
                let script =
                    appset_formats::text::decode(&bytes).map_err(|error| unreadable(&file, error))?.into_owned();
                if name.contains('_') {
                    let pattern = Glob::new(&name.replace('_', "*"), Mode::Doublestar);
                    scripts.by_pattern.push((pattern.map_err(|error| unreadable(&file, error))?, script));
                } else {
                    scripts.by_kind.insert(name, script);
                }
            }
        }
        if scripts.by_kind.is_empty() && scripts.by_pattern.is_empty() {
            return Err(unreadable(folder, format!("it holds no GROUP/KIND/{FILE}")));
        }
        Ok(scripts)
    }

    /// `argocd-cm` wins over the folder, and within each an exact name over a wildcard.
    pub fn find<'a>(&'a self, settings: &'a Settings, key: &ResourceKey) -> Option<&'a str> {
        let name = if key.group.is_empty() { key.kind.clone() } else { format!("{}/{}", key.group, key.kind) };
        let configured = || settings.customizations.iter().filter(|(_, rules)| !rules.health_lua.is_empty());
        let exact = configured().find(|(pattern, _)| **pattern == name);
        // The longest pattern says the most.
        let wildcard = || {
            let matching = configured().filter(|(pattern, _)| matches(pattern, &name).unwrap_or(false));
            matching.max_by_key(|(pattern, _)| pattern.len())
        };
        let script = (exact.or_else(wildcard).map(|(_, rules)| &rules.health_lua))
            .or_else(|| self.by_kind.get(&name))
            .or_else(|| self.by_pattern.iter().find(|(pattern, _)| pattern.matches(&name)).map(|(_, script)| script));
        script.map(String::as_str)
    }

    pub async fn assess(&self, script: Option<&str>, live: &Value) -> Result<Option<Health>, ScriptError> {
        let Some(script) = script else { return health::assess(live, None) };
        let id = hash(script);
        if self.stuck.lock().contains(&id) {
            return Err(ScriptError::Runaway);
        }
        let (script, live) = (Script(script.to_owned()), live.clone());
        let mut run = tokio::task::spawn_blocking(move || health::assess(&live, Some(&script)));
        if let Ok(ended) = tokio::time::timeout(DEADLINE, &mut run).await {
            return ended.unwrap_or_else(|_| Err(ScriptError::Failed("it was interrupted".to_owned())));
        }
        let stuck = self.stuck.clone();
        stuck.lock().insert(id);
        tokio::spawn(async move {
            drop(run.await);
            stuck.lock().remove(&id);
        });
        Err(ScriptError::Runaway)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_win_over_the_folder_and_a_name_over_a_wildcard() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["_.example.com/_", "a.example.com/Widget", "b.example.com/Widget", "Service", "..data/Hidden"] {
            fs::create_dir_all(folder.path().join(name)).unwrap();
            fs::write(folder.path().join(name).join(FILE), format!("\u{feff}{name}")).unwrap();
        }
        let scripts = Scripts::load(Some(folder.path())).unwrap();
        let settings = Settings::parse(&BTreeMap::from([
            ("resource.customizations".into(), "'b.*/*': {health.lua: wildcard}".into()),
            ("resource.customizations.health.b.example.com_Gadget".into(), "exact".into()),
        ]));
        let cases = [
            ("a.example.com", "Widget", Some("a.example.com/Widget")),
            ("a.example.com", "Gadget", Some("_.example.com/_")),
            ("b.example.com", "Widget", Some("wildcard")),
            ("b.example.com", "Gadget", Some("exact")),
            ("", "Service", Some("Service")),
            ("apps", "Deployment", None),
        ];
        for (group, kind, expected) in cases {
            assert_eq!(scripts.find(&settings, &ResourceKey::new(group, kind, "", "")), expected, "{group}/{kind}");
        }
    }

    #[test]
    fn a_folder_without_scripts_is_an_error() {
        let error = Scripts::load(Some(tempfile::tempdir().unwrap().path())).err().unwrap();
        assert!(error.to_string().ends_with("it holds no GROUP/KIND/health.lua"), "{error}");
    }
}
