# Both controllers, with no right outside their own namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources: [../base, deployer.yaml, cluster.yaml]
patches:
  - patch: '{$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: appset}}'
  - patch: '{$patch: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: appset}}'
