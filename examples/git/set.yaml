# One Application for each folder under apps/, and one for each file under teams/.
#
#   appset generate examples/git/set.yaml --repo https://git.example.com/fleet.git=examples/git/repo
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: apps
spec:
  generators:
    - git:
        repoURL: https://git.example.com/fleet.git
        revision: main
        directories:
          - path: apps/*
          - path: apps/sandbox
            exclude: true
    - git:
        repoURL: https://git.example.com/fleet.git
        revision: main
        files:
          - path: teams/*.yaml
        template:
          metadata:
            name: team-{{team.name}}
          spec:
            project: default
            source: {repoURL: '', path: apps/sandbox}
            destination: {namespace: '{{team.name}}'}
      selector:
        matchLabels: {active: 'true'}
  template:
    metadata:
      name: '{{path.basename}}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: '{{path}}'
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{path.basename}}'
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
