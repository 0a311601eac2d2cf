# An Application may hold any kind, so its limits are those of its AppProject.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: appset}
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: ["*"]
  - nonResourceURLs: ["*"]
    verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: appset}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: appset}
subjects:
  - {kind: ServiceAccount, name: appset}
