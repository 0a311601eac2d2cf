# One Application for each cluster that a placement controller has chosen.
#
#   appset generate examples/cluster-decision examples/clusters/clusters.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - clusterDecisionResource:
        configMapRef: placements
        name: shop
  template:
    metadata:
      name: shop-{{.name}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: apps/shop
      destination:
        server: '{{.server}}'
        namespace: shop
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: placements
data:
  apiVersion: example.com/v1
  kind: placements
  statusListKey: decisions
  matchKey: clusterName
