# Alert rules for the metrics of prometheus=FILE. List this file under rule_files in prometheus.yml.
groups:
  - name: cpuwarden
    rules:
      # The second condition leaves out idle JVMs, whose few cycles are often all GC's.
      - alert: JvmGcShareHigh
        expr: |
          sum without (kind) (rate(cpuwarden_cpu_seconds_total{kind="gc"}[5m]))
            / sum without (kind) (rate(cpuwarden_cpu_seconds_total[5m])) > 0.25
          and sum without (kind) (rate(cpuwarden_cpu_seconds_total[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: 'GC takes {{ $value | humanizePercentage }} of the CPU of {{ $labels.jvm }}'

      # A JVM that exited or was killed leaves its last file behind, hence the check of its age.
      - alert: BudgetSpent
        expr: |
          cpuwarden_account_spent == 1
          and ignoring (account) time() - cpuwarden_last_dump_timestamp_seconds < 300
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.account }} in {{ $labels.jvm }} has spent its budget'

      # Also catches accounts that were stopped and closed between two scrapes.
      - alert: BudgetExceeded
        expr: increase(cpuwarden_events_total{event="exceeded"}[5m]) > 0
        labels:
          severity: info
        annotations:
          summary: 'An account in {{ $labels.jvm }} passed a limit; see events.csv'
