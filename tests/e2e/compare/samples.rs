//! Manifests put together at random from the spellings that the server defaults, rewrites or drops.

use fastrand::Rng;

use crate::harness::*;

/// For each field, its possible values. Leaving it out is always one more.
type Choices = Vec<(&'static str, Value)>;

fn pod_choices() -> Choices {
    vec![
        ("/spec/replicas", json!([0, 1, null])),
        ("/spec/template/metadata/creationTimestamp", json!([null])),
        ("/spec/template/metadata/annotations", json!([{}, null, {"a": ""}, {"a": "<1>", "b": "2"}])),
        ("/spec/template/spec/automountServiceAccountToken", json!([false, true])),
        ("/spec/template/spec/hostNetwork", json!([false])),
        ("/spec/template/spec/securityContext", json!([{}, {"runAsUser": 0}, null])),
        ("/spec/template/spec/nodeSelector", json!([{}, {"disk": "ssd"}])),
        ("/spec/template/spec/affinity", json!([{}, null])),
        ("/spec/template/spec/tolerations", json!([[], [{"key": "a", "value": ""}], [{"key": "a"}, {"key": "b"}]])),
        (
            "/spec/template/spec/volumes",
            json!([[], [{"name": "v", "emptyDir": {}}], [{"name": "v", "configMap": {"name": "c"}}],
            [{"name": "v", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}]]),
        ),
        ("/spec/template/spec/containers/0/args", json!([[], ["a"], ["a", "b"], ["b", "a"]])),
        ("/spec/template/spec/containers/0/imagePullPolicy", json!(["", "Always", "IfNotPresent"])),
        (
            "/spec/template/spec/containers/0/env",
            json!([[], null, [{"name": "A", "value": ""}, {"name": "B", "value": "2"}],
            [{"name": "B", "value": "2"}, {"name": "A", "value": "1"}],
            [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]]),
        ),
        (
            "/spec/template/spec/containers/0/ports",
            json!([[{"containerPort": 80}], [{"containerPort": 80, "protocol": "TCP"}, {"containerPort": 81}]]),
        ),
        (
            "/spec/template/spec/containers/0/resources",
            json!([{}, null, {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
            {"limits": {"cpu": "500m", "memory": "1Gi"}}, {"limits": {"cpu": 1}}]),
        ),
    ]
}

/// A valid object of one of the kinds, and how it may vary.
fn base(kind: usize, name: &str, group: &str) -> (Value, Choices) {
    match kind % 8 {
        0 | 1 => {
            let strategies =
                json!([{}, {"type": "Recreate"}, {"type": "RollingUpdate"}, {"rollingUpdate": {"maxSurge": 2}}]);
            (
                merged(deployment(name, 0), json!({"spec": {"paused": true}})),
                [pod_choices(), vec![("/spec/strategy", strategies)]].concat(),
            )
        }
        2 => {
            let claim = json!({"metadata": {"name": "data"},
                "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}}});
            let set = json!({"kind": "StatefulSet", "spec": {"volumeClaimTemplates": [claim]}});
            (merged(deployment(name, 0), set), pod_choices().split_off(1))
        }
        3 => (
            object("v1", "Service", name, json!({"spec": {"clusterIP": "None"}})),
            vec![
                (
                    "/spec/ports",
                    json!([[{"port": 80}], [{"port": 80, "targetPort": 8080, "nodePort": null}],
                    [{"name": "a", "port": 81}, {"name": "b", "port": 80}]]),
                ),
                ("/spec/selector", json!([{}, {"app": "a"}, {"app": "a", "tier": "b"}])),
                ("/spec/type", json!(["ClusterIP", ""])),
                ("/spec/publishNotReadyAddresses", json!([false, true])),
                ("/status", json!([{"loadBalancer": {}}])),
            ],
        ),
        4 => (
            object("v1", "Secret", name, json!({})),
            vec![
                ("/data", json!([{}, {"a": "b25l"}, {"a": "b2\n5l", "b": ""}])),
                ("/stringData", json!([{"c": "one"}, {"c": ""}])),
                ("/type", json!(["Opaque"])),
            ],
        ),
        5 => (
            object("networking.k8s.io/v1", "NetworkPolicy", name, json!({"spec": {"podSelector": {}}})),
            vec![
                (
                    "/spec/ingress",
                    json!([[], [{}], [{"ports": [{"port": 80}]}], [{"ports": [{"port": 80, "protocol": "UDP"}]}]]),
                ),
                ("/spec/policyTypes", json!([["Ingress"], ["Ingress", "Egress"]])),
            ],
        ),
        6 => (
            object("policy/v1", "PodDisruptionBudget", name, json!({"spec": {"minAvailable": 0}})),
            vec![("/spec/selector", json!([{}, {"matchLabels": {"a": "1"}}, {"matchLabels": {"a": "1", "b": "2"}}]))],
        ),
        _ => (
            object(&format!("{group}/v1"), "Widget", name, json!({"spec": {"name": "w"}})),
            vec![
                ("/spec/size", json!([0, 1, 1.5, null])),
                ("/spec/parts", json!([[], [{"a": 1}], [{"a": 1}, {"a": 2}]])),
                ("/spec/extra", json!([{}, {"on": false}])),
            ],
        ),
    }
}

/// Two versions of one manifest that differ in at most two fields, and often in none.
pub fn versions(rng: &mut Rng, kind: usize, name: &str, group: &str) -> [Value; 2] {
    let (base, mut choices) = base(kind, name, group);
    choices.push(("/metadata/labels", json!([{}, {"a": "1"}, {"a": "1", "b": ""}])));
    choices.push(("/metadata/annotations", json!([{}, {"note": "a&b"}])));
    let pick = |rng: &mut Rng, field: usize| rng.usize(..=items(&choices[field].1).len());
    let first: Vec<_> = (0..choices.len()).map(|field| pick(rng, field)).collect();
    let mut second = first.clone();
    for _ in 0..rng.usize(..3) {
        let field = rng.usize(..choices.len());
        second[field] = pick(rng, field);
    }
    [first, second].map(|picks| {
        let mut manifest = base.clone();
        for ((pointer, values), picked) in choices.iter().zip(picks) {
            let (parent, field) = pointer.rsplit_once('/').unwrap();
            if let Some(value) = values.get(picked) {
                manifest.pointer_mut(parent).unwrap()[field] = value.clone();
            }
        }
        manifest
    })
}

/// A namespaced kind `Widget` that keeps any field.
pub fn widget_crd(group: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("widgets.{group}"), json!({"spec": spec}))
}
