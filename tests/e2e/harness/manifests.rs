//! Small objects to deploy. Change one with [`merged`].

use serde_json::{Value, json};

/// The address by which Applications name the controller's own cluster.
pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";
/// The finalizer that makes an Application's deletion cascade.
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// `base` after a JSON merge patch, in which `null` removes a field.
pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

/// `object` with these annotations added.
pub fn annotated(object: Value, annotations: Value) -> Value {
    merged(object, json!({"metadata": {"annotations": annotations}}))
}

/// The text of a YAML file with one document for each object.
pub fn yaml(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object:#}\n")).collect()
}

/// An object with a name and these other top-level fields.
pub fn object(api_version: &str, kind: &str, name: &str, fields: Value) -> Value {
    let mut object = fields;
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object["metadata"]["name"] = name.into();
    object
}

pub fn config_map(name: &str, data: Value) -> Value {
    object("v1", "ConfigMap", name, json!({"data": data}))
}

pub fn namespace(name: &str) -> Value {
    object("v1", "Namespace", name, json!({}))
}

/// A Secret of Argo CD's, where `kind` is `cluster`, `repository`, `repo-creds` or `repository-write`.
pub fn argo_secret(kind: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"labels": {"argocd.argoproj.io/secret-type": kind}});
    object("v1", "Secret", name, json!({"metadata": metadata, "stringData": data}))
}

/// A Job, which runs until [`Cluster::finish_job`](super::Cluster::finish_job).
pub fn job(name: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/job:1"}]});
    object("batch/v1", "Job", name, json!({"spec": {"template": {"spec": pod}}}))
}

/// A Deployment. No Pod ever runs, so it becomes Healthy only with no replicas.
pub fn deployment(name: &str, replicas: u32) -> Value {
    let template = json!({
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [{"name": "main", "image": "example.com/web:1"}]},
    });
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    object("apps/v1", "Deployment", name, json!({"spec": spec}))
}

/// A list generator with the parameter `name`.
pub fn list_of(names: &[&str]) -> Value {
    json!({"list": {"elements": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()}})
}

/// An ApplicationSet whose template is this Application.
pub fn application_set(name: &str, generators: &[Value], application: &Value) -> Value {
    let template = json!({"metadata": application["metadata"], "spec": application["spec"]});
    let spec = json!({"generators": generators, "template": template});
    object("argoproj.io/v1alpha1", "ApplicationSet", name, json!({"spec": spec}))
}
