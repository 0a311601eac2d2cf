# To deploy to a cluster, its Secret also needs a `config` with credentials: see docs/clusters.md.
apiVersion: v1
kind: Secret
metadata:
  name: dublin
  labels:
    argocd.argoproj.io/secret-type: cluster
    env: prod
    region: eu
stringData:
  name: dublin
  server: https://dublin.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: oregon
  labels:
    argocd.argoproj.io/secret-type: cluster
    env: prod
    region: us
stringData:
  name: oregon
  server: https://oregon.example.com
---
apiVersion: v1
kind: Secret
metadata:
  name: sandbox
  labels:
    argocd.argoproj.io/secret-type: cluster
    env: dev
    region: eu
stringData:
  name: sandbox
  server: https://sandbox.example.com
