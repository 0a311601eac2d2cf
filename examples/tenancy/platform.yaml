# What the platform team applies, once for each tenant.
apiVersion: v1
kind: Namespace
metadata:
  name: team-shop
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
  namespace: argocd
spec:
  sourceNamespaces: [team-shop]
  sourceRepos: [https://git.example.com/shop/*]
  destinations:
    - server: https://kubernetes.default.svc
      namespace: team-shop
  # The controller writes with its own rights, so name the kinds. Roles and bindings are left out on purpose.
  namespaceResourceWhitelist:
    - {group: "", kind: ConfigMap}
    - {group: "", kind: Service}
    - {group: apps, kind: Deployment}
    - {group: argoproj.io, kind: Application}
    - {group: argoproj.io, kind: ApplicationSet}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: developer
  namespace: team-shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deploy
  namespace: team-shop
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deploy
  namespace: team-shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deploy}
subjects:
  - {kind: ServiceAccount, name: developer, namespace: team-shop}
