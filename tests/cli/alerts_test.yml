# For `promtool test rules`, which PrometheusTest runs.
rule_files: [../../docs/examples/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'cpuwarden_cpu_seconds_total{jvm="thrashing",kind="gc"}', values: 0+30x20}
      - {series: 'cpuwarden_cpu_seconds_total{jvm="thrashing",kind="app"}', values: 0+30x20}
      - {series: 'cpuwarden_cpu_seconds_total{jvm="healthy",kind="gc"}', values: 0+3x20}
      - {series: 'cpuwarden_cpu_seconds_total{jvm="healthy",kind="app"}', values: 0+57x20}
      - {series: 'cpuwarden_cpu_seconds_total{jvm="idle",kind="gc"}', values: 0+1x20}
      - {series: 'cpuwarden_account_spent{jvm="healthy",account="a"}', values: 1+0x20}
      - {series: 'cpuwarden_account_spent{jvm="healthy",account="b"}', values: 0+0x20}
      - {series: 'cpuwarden_last_dump_timestamp_seconds{jvm="healthy"}', values: 0+60x20}
      - {series: 'cpuwarden_account_spent{jvm="gone",account="a"}', values: 1+0x20}
      - {series: 'cpuwarden_last_dump_timestamp_seconds{jvm="gone"}', values: 0+0x20}
      - {series: 'cpuwarden_events_total{jvm="healthy",event="exceeded"}', values: 0+0x17 1 1 1}
      - {series: 'cpuwarden_events_total{jvm="gone",event="exceeded"}', values: 1+0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: JvmGcShareHigh
        exp_alerts:
          - exp_labels: {jvm: thrashing, severity: warning}
            exp_annotations: {summary: GC takes 50% of the CPU of thrashing}
      - eval_time: 20m
        alertname: BudgetSpent
        exp_alerts:
          - exp_labels: {jvm: healthy, account: a, severity: warning}
            exp_annotations: {summary: a in healthy has spent its budget}
      - eval_time: 20m
        alertname: BudgetExceeded
        exp_alerts:
          - exp_labels: {jvm: healthy, event: exceeded, severity: info}
            exp_annotations: {summary: An account in healthy passed a limit; see events.csv}
