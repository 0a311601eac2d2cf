# Copy these two into every other namespace that appset is to deploy to, and list it in cluster.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: appset-deployer}
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: appset-deployer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: appset-deployer}
subjects:
  - {kind: ServiceAccount, name: appset, namespace: argocd}
