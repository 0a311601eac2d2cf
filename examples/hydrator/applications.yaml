# dev follows every commit. prod is rendered to env/prod-next, and deploys when that is merged into env/prod.
#
# appset hydrate examples/hydrator/applications.yaml \
#   --repo https://git.example.com/shop.git=examples/hydrator/repo --out hydrated
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-dev
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-dev
  syncPolicy:
    automated: {prune: true}
    syncOptions: [CreateNamespace=true]
  sourceHydrator:
    drySource:
      repoURL: https://git.example.com/shop.git
      targetRevision: main
      path: dev
    syncSource:
      targetBranch: env/dev
      path: dev/shop
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-prod
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-prod
  syncPolicy:
    automated: {prune: true}
    syncOptions: [CreateNamespace=true]
  sourceHydrator:
    drySource:
      repoURL: https://git.example.com/shop.git
      targetRevision: main
      path: prod
    syncSource:
      targetBranch: env/prod
      path: prod/shop
    hydrateTo:
      targetBranch: env/prod-next
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-write
  labels:
    argocd.argoproj.io/secret-type: repository-write
stringData:
  url: https://git.example.com/shop.git
  username: hydrator
  password: replace-me
