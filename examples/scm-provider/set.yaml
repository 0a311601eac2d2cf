# One Application for each repository of an organization that has a deploy/ folder.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: services
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - scmProvider:
        gitea:
          api: https://gitea.example.com
          owner: shop
          tokenRef: {secretName: gitea, key: token}
        cloneProtocol: https
        filters:
          - pathsExist: [deploy]
  template:
    metadata:
      name: '{{.repository}}'
    spec:
      project: default
      source:
        repoURL: '{{.url}}'
        targetRevision: '{{.sha}}'
        path: deploy
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{.repository}}'
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
---
apiVersion: v1
kind: Secret
metadata:
  name: gitea
  labels:
    argocd.argoproj.io/secret-type: scm-creds
stringData:
  token: replace-me
