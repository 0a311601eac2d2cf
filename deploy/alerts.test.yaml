# promtool test rules deploy/alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  # Everything goes wrong after a minute, beside series that look alike and must not fire.
  - interval: 1m
    input_series:
      - {series: appset_leader, values: 1 0+0x40}
      - {series: appset_hub_current, values: 1 0+0x40}
      - {series: 'appset_cluster_reachable{name="edge"}', values: 1 0+0x40}
      - {series: 'appset_cluster_reachable{name="core"}', values: 1+0x41}
      - {series: 'appset_cluster_failing_watches{name="edge"}', values: 0 3+0x40}
      - {series: 'appset_cluster_failing_watches{name="core"}', values: 0 1+0x40}
      - {series: 'appset_deletions_held{kind="ApplicationSet",name="shops"}', values: _ 12+0x40}
      - {series: 'appset_set_error{name="shops"}', values: 0 1+0x40}
      - {series: 'appset_set_error{name="fine"}', values: 0+0x41}
      - {series: 'appset_project_refusals{name="web",project="shop",rule="sourceRepos"}', values: _ 1+0x40}
      - {series: 'argocd_app_info{name="web",autosync_enabled="true",sync_status="OutOfSync"}', values: _ 1+0x20 stale}
      - {series: 'argocd_app_info{name="web",autosync_enabled="true",sync_status="Unknown"}', values: _x22 1+0x20}
      - series: argocd_app_info{name="manual",autosync_enabled="false",sync_status="OutOfSync",health_status="Degraded"}
        values: _ 1+0x40
      - {series: 'workqueue_depth{name="applicationset"}', values: 0 500+0x40}
      - {series: 'workqueue_depth{name="another-controller"}', values: 0 500+0x40}
    alert_rule_test:
      - {eval_time: 3m, alertname: AppsetNoLeader}
      - {eval_time: 3m, alertname: AppsetClusterUnreachable}
      - eval_time: 35m
        alertname: AppsetNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'No replica of appset is leading, or none is being scraped'}
      - eval_time: 35m
        alertname: AppsetHubWatchBroken
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "appset cannot follow its own cluster's API server"}
      - eval_time: 35m
        alertname: AppsetClusterUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, name: edge}
            exp_annotations: {summary: 'Cluster edge does not answer or rejects its credentials'}
      - eval_time: 35m
        alertname: AppsetClusterWatchFailing
        exp_alerts:
          - exp_labels: {severity: warning, name: core}
            exp_annotations: {summary: 'Some kinds in cluster core cannot be watched'}
      - eval_time: 35m
        alertname: AppsetDeletionsHeld
        exp_alerts:
          - exp_labels: {severity: warning, kind: ApplicationSet, name: shops}
            exp_annotations: {summary: 'ApplicationSet shops holds 12 deletions until they are approved'}
      - eval_time: 35m
        alertname: AppsetSetFailing
        exp_alerts:
          - exp_labels: {severity: warning, name: shops}
            exp_annotations: {summary: 'ApplicationSet shops has an error and deletes nothing'}
      - eval_time: 35m
        alertname: AppsetProjectRefusal
        exp_alerts:
          - exp_labels: {severity: info, name: web, project: shop, rule: sourceRepos}
            exp_annotations: {summary: 'Project shop refuses Application web by its sourceRepos'}
      - eval_time: 35m
        alertname: AppsetApplicationOutOfSync
        exp_alerts:
          - exp_labels: {severity: warning, name: web}
            exp_annotations: {summary: 'Application web has automated sync but is not in sync'}
      - eval_time: 35m
        alertname: AppsetApplicationDegraded
        exp_alerts:
          - exp_labels: {severity: warning, name: manual}
            exp_annotations: {summary: 'Application manual is Degraded'}
      - eval_time: 35m
        alertname: AppsetQueueBacklog
        exp_alerts:
          - exp_labels: {severity: warning, name: applicationset}
            exp_annotations: {summary: 'The queue applicationset does not drain'}
