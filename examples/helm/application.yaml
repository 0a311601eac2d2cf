# A chart in git, with values from a second source, from the Application and from a build variable.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: helm-example
  namespace: argocd
spec:
  project: default
  sources:
    - repoURL: https://git.example.com/platform.git
      path: helm/chart
      helm:
        releaseName: greeter
        valueFiles:
          - $config/helm/values/production.yaml
        valuesObject:
          greeting: Bonjour
        parameters:
          - name: deployedBy
            value: $ARGOCD_APP_NAME
    # Usually another repository, or the chart would come from a chart repository.
    - repoURL: https://git.example.com/platform.git
      ref: config
  destination:
    server: https://kubernetes.default.svc
    namespace: greeter
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
