# One Application for each environment.
#
#   appset generate examples/list/set.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  generators:
    - list:
        elements:
          - {env: dev, branch: main}
          - {env: prod, branch: release}
  template:
    metadata:
      name: shop-{{env}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: '{{branch}}'
        path: apps/shop
      destination:
        server: https://kubernetes.default.svc
        namespace: shop-{{env}}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
        managedNamespaceMetadata:
          labels:
            env: '{{env}}'
