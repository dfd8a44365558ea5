# Example Prometheus rules. They expect every consumer's /metrics to be scraped
# under the job "foldin". Set the thresholds to suit your traffic.
groups:
  - name: foldin
    rules:
      - alert: FoldinDown
        expr: absent(up{job="foldin"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No consumer is running, so lists are not following play.

      - alert: FoldinNotReady
        expr: foldin_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is not counting events, or rejects many. Its /readyz and foldin status say why."

      - alert: FoldinPartitionStuck
        expr: max by (partition) (foldin_partition_stuck) == 1
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Partition {{ $labels.partition }} is stopped, cannot be read, or stands still. See foldin status.

      - alert: FoldinSelectsNothing
        expr: sum(rate(foldin_ignored_total[15m])) > 0 and sum(rate(foldin_events_total[15m])) == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: Records are being read, and none counts. Check --where.

      - alert: FoldinFallingBehind
        expr: sum(foldin_lag_records) > 100000
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanize }} records wait. They are lost if Kafka's retention passes them."

      - alert: FoldinListsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(foldin_event_to_list_seconds_bucket[5m]))) > 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: One event in a hundred takes more than a second to reach its list.

      - alert: FoldinRejects
        expr: sum by (reason) (rate(foldin_rejects_total[5m])) > scalar(sum(rate(foldin_events_total[5m]))) / 100
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: More than 1% of records are rejected as {{ $labels.reason }}. foldin status shows the latest.

      - alert: FoldinDuplicates
        expr: sum(rate(foldin_duplicates_total[5m])) > sum(rate(foldin_events_total[5m])) / 10
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Many events repeat a round_id. A producer is retrying, or is giving different rounds one id.

      - alert: FoldinConflicts
        expr: sum(rate(foldin_conflicts_total[5m])) > sum(rate(foldin_events_total[5m])) / 10
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Consumers keep changing the same players. Totals are right, and keying events by player would be faster.

      # A reason has no series until its first reject, which increase() alone would miss.
      - alert: FoldinDamagedRecord
        expr: >-
          increase(foldin_rejects_total{reason="damaged_record"}[15m]) > 0
          or foldin_rejects_total{reason="damaged_record"} unless foldin_rejects_total offset 15m
        labels: {severity: page}
        annotations:
          summary: A player's record is damaged, and their rounds are being rejected. foldin status names the player.

      - alert: FoldinDecisionRefused
        expr: increase(foldin_control_refused_total[15m]) > 0 or increase(foldin_ambiguous_restores_total[15m]) > 0
        labels: {severity: page}
        annotations:
          summary: A record of the control topic was refused, so a player may be unprotected. foldin status says which.

      - alert: FoldinDamagedModel
        expr: max(foldin_models_damaged) > 0
        labels: {severity: ticket}
        annotations:
          summary: A model is damaged, and an earlier one is being served. Run retrain.

      - alert: FoldinModelOld
        expr: min(foldin_model_age_seconds) > 50 * 3600 or sum(foldin_events_total) > 0 unless count(foldin_model_age_seconds)
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: There is no model, or retrain has published none for two nights.
