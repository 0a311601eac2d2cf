apiVersion: v1
kind: ConfigMap
metadata:
  name: sandbox
data:
  expires: daily
