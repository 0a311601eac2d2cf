# One Application for each shop that an inventory service knows.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shops
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - plugin:
        configMapRef: {name: inventory}
        input:
          parameters: {region: eu}
        requeueAfterSeconds: 300
  template:
    metadata:
      name: shop-{{.id}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: apps/shop
      destination:
        server: https://kubernetes.default.svc
        namespace: shop-{{.id}}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inventory
data:
  baseUrl: https://inventory.example.com
  token: $inventory:token
---
apiVersion: v1
kind: Secret
metadata:
  name: inventory
stringData:
  token: replace-me
