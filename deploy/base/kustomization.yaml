# Both controllers, free to deploy anything to their own cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
labels:
  - pairs: {app.kubernetes.io/name: appset}
    includeSelectors: true
resources: [account.yaml, cluster-role.yaml, deployment.yaml, service.yaml]
