# Each app on each cluster of its environment.
#
#   appset generate examples/matrix/set.yaml examples/clusters/clusters.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: apps
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - list:
              elements:
                - {app: shop, env: prod}
                - {app: search, env: dev}
          - clusters:
              selector:
                matchLabels: {env: '{{.env}}'}
  template:
    metadata:
      name: '{{.app}}-{{.name}}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: apps/{{.app}}
      destination:
        server: '{{.server}}'
        namespace: '{{.app}}'
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
