# Every production cluster follows the release branch, except one that tries main.
#
#   appset generate examples/merge/set.yaml examples/clusters/clusters.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - merge:
        mergeKeys: [name]
        generators:
          - clusters:
              selector:
                matchLabels: {env: prod}
              values: {branch: release}
          - list:
              elements:
                - name: dublin
                  values: {branch: main}
  template:
    metadata:
      name: shop-{{.name}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: '{{.values.branch}}'
        path: apps/shop
      destination:
        server: '{{.server}}'
        namespace: shop
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
