apiVersion: v1
kind: ConfigMap
metadata:
  name: search
data:
  language: en
