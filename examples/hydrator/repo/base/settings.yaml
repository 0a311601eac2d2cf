apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  release: one
