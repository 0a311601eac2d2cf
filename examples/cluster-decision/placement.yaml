# In a cluster, another controller writes this.
apiVersion: example.com/v1
kind: Placement
metadata:
  name: shop
status:
  decisions:
    - clusterName: oregon
