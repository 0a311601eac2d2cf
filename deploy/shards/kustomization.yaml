# The base as a StatefulSet, whose Pods divide the clusters. Change the number of replicas in both places.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources: [../base]
patches:
  - target: {kind: Deployment, name: appset}
    patch: |
      - {op: replace, path: /kind, value: StatefulSet}
      - {op: add, path: /spec/serviceName, value: appset-metrics}
      - {op: add, path: /spec/podManagementPolicy, value: Parallel}
      - {op: replace, path: /spec/replicas, value: 2}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --replicas=2}
