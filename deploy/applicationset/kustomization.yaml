# The ApplicationSet controller alone, beside Argo CD's application controller. It can write only Applications.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources: [../base]
patches:
  - patch: '{$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: appset}}'
  - patch: '{$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: appset}}'
  - target: {kind: Deployment, name: appset}
    patch: '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--only=applicationset"}]'
