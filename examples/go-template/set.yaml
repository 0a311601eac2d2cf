# appset generate examples/go-template
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: teams
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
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
      name: '{{normalize .name}}'
    spec:
      project: default
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: charts/service
        helm:
          values: '{{dig "values" (dict "replicas" 1) . | toYaml}}'
      destination:
        server: https://kubernetes.default.svc
        namespace: '{{.name | splitList "_" | first | lower}}'
  templatePatch: |
    {{- if .automated}}
    spec:
      syncPolicy:
        automated: {prune: true}
    {{- end}}
