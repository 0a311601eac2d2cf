# An overlay, with the last touches made by the Application.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: kustomize-example
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    path: kustomize/production
    kustomize:
      namePrefix: eu-
      patches:
        - target: {kind: ConfigMap, name: settings}
          patch: |
            - {op: add, path: /data/region, value: eu}
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
