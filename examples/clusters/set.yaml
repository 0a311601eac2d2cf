# One Application for each production cluster.
#
#   appset generate examples/clusters
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  generators:
    - clusters:
        selector:
          matchLabels: {env: prod}
        values:
          namespace: shop-{{metadata.labels.region}}
  template:
    metadata:
      name: shop-{{name}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: apps/shop
      destination:
        server: '{{server}}'
        namespace: '{{values.namespace}}'
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
