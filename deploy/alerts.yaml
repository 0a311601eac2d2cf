# Prometheus alerting rules. With the Prometheus operator, this is the `spec` of a PrometheusRule.
# docs/runbook.md says what to do about each.
groups:
  - name: appset
    rules:
      - alert: AppsetNoLeader
        expr: absent(appset_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of appset is leading, or none is being scraped
      - alert: AppsetHubWatchBroken
        expr: appset_hub_current == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: appset cannot follow its own cluster's API server
      - alert: AppsetClusterUnreachable
        expr: appset_cluster_reachable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Cluster {{ $labels.name }} does not answer or rejects its credentials
      - alert: AppsetClusterWatchFailing
        expr: appset_cluster_failing_watches > 0 and appset_cluster_reachable == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Some kinds in cluster {{ $labels.name }} cannot be watched
      - alert: AppsetDeletionsHeld
        expr: appset_deletions_held > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} holds {{ $value }} deletions until they are approved"
      - alert: AppsetSetFailing
        expr: appset_set_error == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ApplicationSet {{ $labels.name }} has an error and deletes nothing
      - alert: AppsetProjectRefusal
        expr: appset_project_refusals > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Project {{ $labels.project }} refuses Application {{ $labels.name }} by its {{ $labels.rule }}
      - alert: AppsetApplicationOutOfSync
        expr: max by (namespace, name) (argocd_app_info{autosync_enabled="true", sync_status!="Synced"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Application {{ $labels.name }} has automated sync but is not in sync
      - alert: AppsetApplicationDegraded
        expr: max by (namespace, name) (argocd_app_info{health_status="Degraded"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Application {{ $labels.name }} is Degraded
      - alert: AppsetQueueBacklog
        expr: workqueue_depth{name=~"app_reconciliation_queue|applicationset"} > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The queue {{ $labels.name }} does not drain
