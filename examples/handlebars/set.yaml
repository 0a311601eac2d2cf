# appset generate examples/handlebars
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: teams
  annotations:
    appset.rs/template-engine: handlebars
spec:
  generators:
    - list:
        elements:
          - name: Search_EU
            automated: true
            values: {replicas: 3, zones: [a, b]}
          - name: Billing
            automated: false
  template:
    metadata:
      name: '{{normalize name}}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: charts/service
        helm:
          values: '{{toYaml (default (dict "replicas" 1) values)}}'
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{lower (first (splitList "_" name))}}'
  templatePatch: |
    {{#if automated}}
    spec:
      syncPolicy:
        automated: {prune: true}
    {{/if}}
