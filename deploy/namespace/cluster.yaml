# Keeps the watches on the local cluster to these namespaces, since no wider one would be allowed.
apiVersion: v1
kind: Secret
metadata:
  name: appset-in-cluster
  labels: {argocd.argoproj.io/secret-type: cluster}
stringData:
  name: in-cluster
  server: https://kubernetes.default.svc
  namespaces: argocd
  config: "{}"
