# What the tenant applies, with its own rights.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: team-shop
spec:
  project: shop
  source:
    repoURL: https://git.example.com/shop/repo.git
    path: app
  destination:
    server: https://kubernetes.default.svc
    namespace: team-shop
  syncPolicy:
    automated: {prune: true, selfHeal: true}
