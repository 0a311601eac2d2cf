resources:
  - ../base
labels:
  - pairs: {env: dev}
