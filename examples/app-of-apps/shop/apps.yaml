# Its namespace gets root's label.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-web
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: workloads
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-web
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
---
# A child's own field wins.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-batch
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: workloads
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-batch
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
    managedNamespaceMetadata:
      labels:
        example.com/cost-centre: batch
