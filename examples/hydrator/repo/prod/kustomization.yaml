resources:
  - ../base
labels:
  - pairs: {env: prod}
