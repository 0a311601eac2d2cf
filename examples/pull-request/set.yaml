# A preview environment for each open pull request that is labelled "preview".
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: previews
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - pullRequest:
        gitea:
          api: https://gitea.example.com
          owner: shop
          repo: web
          labels: [preview]
          tokenRef: {secretName: gitea, key: token}
        requeueAfterSeconds: 120
  template:
    metadata:
      name: web-{{.branch_slug}}-{{.number}}
    spec:
      project: default
      source:
        repoURL: https://gitea.example.com/shop/web.git
        targetRevision: '{{.head_sha}}'
        path: deploy
      destination:
        server: https://kubernetes.default.svc
        namespace: preview-{{.number}}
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
