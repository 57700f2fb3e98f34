# Scrape every replica's /metrics under the job name "madebook". The rules assume one deployment.
groups:
  - name: madebook
    rules:
      - alert: MadebookDown
        expr: absent(up{job="madebook"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers, so no gate opens or shuts.

      - alert: MadebookDatabaseDown
        expr: madebook_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, and refuses webhooks."

      # Every replica reports the same backlog, and keeps its last reading while the database is down.
      - alert: MadebookBacklogOld
        expr: max(madebook_backlog_age_seconds and madebook_database_up == 1) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some work has waited over ten minutes.

      # The quantiles stand still while nothing is published.
      - alert: MadebookVerdictsSlow
        expr: |
          madebook_time_to_verdict_seconds{quantile="0.95"} > 30
            and ignoring (quantile) increase(madebook_time_to_verdict_seconds_count[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: On {{ $labels.instance }}, one verdict in twenty takes over 30 seconds.

      - alert: MadebookWorkFailing
        expr: sum(increase(madebook_work_failures[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Work has kept failing for half an hour.

      - alert: MadebookWebhooksNotStored
        expr: sum(increase(madebook_webhooks{result=~"failed|malformed|busy"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Signed webhooks are being lost, so verdicts wait for the sweep.

      # Anyone can send an unsigned request. It matters only when nothing else gets through.
      - alert: MadebookWebhookSecretWrong
        expr: |
          sum(increase(madebook_webhooks{result="unverified"}[10m])) > 5
            unless sum(increase(madebook_webhooks{result="stored"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Every webhook fails its signature check.

      # With the hook closed every change is a repair, and there is no webhook series.
      - alert: MadebookWebhooksMissed
        expr: sum(increase(madebook_sweep_repairs[1h])) > 10 and count(madebook_webhooks)
        labels: {severity: warning}
        annotations:
          summary: The sweep keeps repairing verdicts that webhooks should have changed.

      - alert: MadebookGitHubFailing
        expr: sum(rate(madebook_github_calls{status=~"5xx|error"}[10m])) / sum(rate(madebook_github_calls[10m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of the calls to GitHub fail.

      # 1,000 is the fifth that is kept of the smallest quota. A replica that makes no calls keeps an old reading.
      - alert: MadebookQuotaLow
        expr: min by (installation, api) (madebook_github_quota_remaining < 1000 and changes(madebook_github_quota_remaining[15m]) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Installation {{ $labels.installation }} has little {{ $labels.api }} quota left, so its gates shut but do not open.
