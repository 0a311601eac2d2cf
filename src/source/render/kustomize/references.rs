//! What a kustomization reads. Kustomize follows a base wherever it leads, so each is checked here first.

use std::collections::HashSet;
use std::sync::Arc;

use appset_formats::yaml;
use serde_json::Value;

use crate::source::error::{Error, Result};
use crate::source::render::manifest::decode;
use crate::source::tree::export::Selection;
use crate::source::tree::{Tree, path};

/// Keys whose texts are paths, in a kustomization or in a built-in plugin's configuration. Kustomize ignores case.
const PATHS: [&str; 19] = [
    "resources",
    "bases",
    "components",
    "crds",
    "configurations",
    "patchesstrategicmerge",
    "patches",
    "path",
    "paths",
    "files",
    "envs",
    "env",
    "valuesfile",
    "additionalvaluesfiles",
    "charthome",
    "confighome",
    "targetfilepath",
    "values",
    "helmhome",
];
/// Keys whose texts are plugins' configurations, or paths to them.
const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
/// Keys under which there are more of these. Elsewhere, `path` means a field of an object.
const SECTIONS: [&str; 9] = [
    "patches",
    "patchesjson6902",
    "replacements",
    "configmapgenerator",
    "secretgenerator",
    "openapi",
    "helmcharts",
    "helmglobals",
    "helmchartinflationgenerator",
];

/// The files that a build can reach.
pub(super) struct Reach<'a> {
    tree: &'a Tree,
    pub files: Selection,
    /// Something is not in the repository, and may be a URL.
    pub is_remote: bool,
    pub has_charts: bool,
    pending: Vec<Reference>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Reference {
    /// The folder of the kustomization that makes it.
    from: String,
    target: String,
    /// It leads to configurations of plugins, whose paths count from this folder.
    plugins_of: Option<String>,
}

impl<'a> Reach<'a> {
    pub fn new(tree: &'a Arc<Tree>) -> Self {
        Self { tree, files: Selection::new(tree.clone()), is_remote: false, has_charts: false, pending: Vec::new() }
    }

    /// Follows the kustomization in `folder`, and the references that the source adds to it.
    pub async fn explore(&mut self, folder: &str, added: impl Iterator<Item = &String>) -> Result<()> {
        let targets = added.map(String::as_str).chain(["."]);
        self.pending.extend(targets.map(|target| Reference {
            from: folder.into(),
            target: target.into(),
            plugins_of: None,
        }));
        let mut seen = HashSet::new();
        while let Some(Reference { from, target, plugins_of }) = self.pending.pop() {
            let is_local_url = target.to_lowercase().trim_start_matches("git::").starts_with("file:");
            let joined = path::join(&from, &target).filter(|_| !target.starts_with('/') && !is_local_url);
            let joined = joined
                .ok_or_else(|| Error::Outside(format!("the kustomization in {}: {target}", path::shown(&from))))?;
            let Some(found) = self.tree.find(&joined)? else {
                self.is_remote = true;
                continue;
            };
            self.files.add(&joined)?;
            if !seen.insert((found.path.clone(), plugins_of.clone())) {
                continue;
            }
            if found.entry.is_folder() {
                let Some(file) = super::file(self.tree, &found.path)? else { continue };
                self.read(&file, &found.path, plugins_of.as_deref()).await?;
            } else if let Some(owner) = plugins_of {
                self.read(&found.path, &owner, None).await?;
            }
        }
        Ok(())
    }

    async fn read(&mut self, file: &str, from: &str, plugins_of: Option<&str>) -> Result<()> {
        let content = self.tree.read_one(file).await?;
        for document in documents(&decode(file, &content)?).map_err(|error| Error::file(file, error))? {
            self.note(&document, from, plugins_of);
        }
        Ok(())
    }

    fn note(&mut self, section: &Value, from: &str, plugins_of: Option<&str>) {
        self.has_charts |= section["kind"] == "HelmChartInflationGenerator";
        for (key, value) in section.as_object().into_iter().flatten() {
            // By way of upper case, because Go also takes `ſ` for `s`.
            let key = key.to_uppercase().to_lowercase();
            let key = key.as_str();
            self.has_charts |= key.starts_with("helmchart");
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let mut refer = |target: &str, plugins_of: Option<&str>| {
                    self.pending.push(Reference {
                        from: from.into(),
                        target: target.into(),
                        plugins_of: plugins_of.map(Into::into),
                    });
                };
                match item.as_str() {
                    None if SECTIONS.contains(&key) => self.note(item, from, None),
                    Some(text) if PLUGINS.contains(&key) => match documents(text).unwrap_or_default().as_slice() {
                        inline @ [Value::Object(_), ..] => {
                            inline.iter().for_each(|plugin| self.note(plugin, from, None))
                        }
                        _ => refer(text, Some(from)),
                    },
                    // An inline patch is no path.
                    Some(text) if key.starts_with("pat") && is_inline(text) => {}
                    Some(text) if key == "files" => refer(text.split_once('=').map_or(text, |(_, file)| file), None),
                    Some(text) if PATHS.contains(&key) => {
                        refer(text, plugins_of.filter(|_| matches!(key, "resources" | "bases" | "components")))
                    }
                    _ => {}
                }
            }
        }
    }
}

fn is_inline(text: &str) -> bool {
    matches!(documents(text).unwrap_or_default().as_slice(), [Value::Object(_), ..]) && !text.starts_with(['/', '.'])
}

fn documents(text: &str) -> Result<Vec<Value>, yaml::Error> {
    yaml::documents(text, &yaml::Limits { size: 4 << 20, ..Default::default() })
}
