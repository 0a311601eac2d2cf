resources:
  - ../base
patches:
  - path: settings.yaml
