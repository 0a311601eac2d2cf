# Every folder under apps/ on every cluster that has an `env` label, dev before prod. `scripts/demo` runs this.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  annotations:
    appset.rs/soak: 3s
spec:
  generators:
    - matrix:
        generators:
          - clusters:
              selector:
                matchExpressions:
                  - {key: env, operator: Exists}
          - git:
              repoURL: https://git.example.com/shop.git
              revision: main
              directories:
                - path: apps/*
  strategy:
    type: RollingSync
    rollingSync:
      steps:
        - matchExpressions:
            - {key: env, operator: In, values: [dev]}
        - matchExpressions:
            - {key: env, operator: In, values: [prod]}
          maxUpdate: 50%
  template:
    metadata:
      name: "{{path.basename}}-{{name}}"
      labels:
        env: "{{metadata.labels.env}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/shop.git
        targetRevision: main
        path: "{{path}}"
      destination:
        server: "{{server}}"
        namespace: "{{path.basename}}"
      syncPolicy:
        automated:
          prune: true
        syncOptions: [CreateNamespace=true]
        managedNamespaceMetadata:
          labels:
            env: "{{metadata.labels.env}}"
