# To deploy to another namespace, list it in cluster.yaml and copy these two into it, giving the subject its namespace.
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
  - {kind: ServiceAccount, name: appset}
