apiVersion: v1
kind: Service
metadata: {name: appset-metrics}
spec:
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
