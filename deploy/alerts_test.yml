# promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy consumer raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="foldin"}', values: 1+0x90}
      - {series: foldin_ready, values: 1+0x90}
      - {series: 'foldin_partition_stuck{partition="0"}', values: 0+0x90}
      - {series: 'foldin_lag_records{partition="0"}', values: 12+0x90}
      - {series: foldin_events_total, values: 0+6000x90}
      - {series: 'foldin_event_to_list_seconds_bucket{le="0.01"}', values: 0+6000x90}
      - {series: 'foldin_event_to_list_seconds_bucket{le="+Inf"}', values: 0+6000x90}
      - {series: 'foldin_rejects_total{reason="too_large"}', values: 0+1x90}
      - {series: 'foldin_rejects_total{reason="damaged_record"}', values: 1+0x90}
      - {series: foldin_duplicates_total, values: 0+5x90}
      - {series: foldin_conflicts_total, values: 0+5x90}
      - {series: foldin_models_damaged, values: 0+0x90}
      - {series: foldin_model_age_seconds, values: 80000+60x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 90m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="foldin"}', values: 0+0x90}
      - {series: foldin_ready, values: 0+0x90}
      - {series: 'foldin_partition_stuck{partition="0"}', values: 1+0x90}
      - {series: 'foldin_lag_records{partition="0"}', values: 200000+0x90}
      - {series: foldin_events_total, values: 0+6000x90}
      - {series: 'foldin_event_to_list_seconds_bucket{le="1"}', values: 0+3000x90}
      - {series: 'foldin_event_to_list_seconds_bucket{le="10"}', values: 0+6000x90}
      - {series: 'foldin_event_to_list_seconds_bucket{le="+Inf"}', values: 0+6000x90}
      - {series: 'foldin_rejects_total{reason="too_large"}', values: 0+100x90}
      - {series: 'foldin_rejects_total{reason="damaged_record"}', values: _x85 1+0x5}
      - {series: foldin_duplicates_total, values: 0+1000x90}
      - {series: foldin_conflicts_total, values: 0+1000x90}
      - {series: foldin_models_damaged, values: 1+0x90}
      - {series: foldin_model_age_seconds, values: 200000+60x90}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 90m
        exp_samples: [{value: 11}]

  - name: events without a model
    interval: 1m
    input_series:
      - {series: 'up{job="foldin"}', values: 1+0x90}
      - {series: foldin_events_total, values: 0+6000x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{alertname="FoldinModelOld"}', value: 1}]

  - name: a wrong --where
    interval: 1m
    input_series:
      - {series: foldin_events_total, values: 0+0x90}
      - {series: foldin_ignored_total, values: 0+6000x90}
    promql_expr_test:
      - expr: count(ALERTS{alertname="FoldinSelectsNothing", alertstate="firing"})
        eval_time: 90m
        exp_samples: [{value: 1}]
