# For a Prometheus without the operator, `sed '1,/^spec:/d' alerts.yaml` is a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: emfold
spec:
  groups:
    - name: emfold
      rules:
        - alert: EmfoldDown
          expr: up{job="emfold"} == 0 or absent(up{job="emfold"}) or emfold_ready == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: emfold has not been ready for five minutes.
            runbook_url: docs/monitoring.md#emfolddown

        - alert: EmfoldRestartLoop
          expr: max_over_time(emfold_restarts_total[30m]) - min_over_time(emfold_restarts_total[30m]) >= 3
          labels: {severity: critical}
          annotations:
            summary: emfold has crashed {{ $value }} times in half an hour.
            runbook_url: docs/monitoring.md#emfoldrestartloop

        # Either one fit stands still, or no round at all ends.
        - alert: EmfoldJobStalled
          expr: |
            (
              emfold_fit_running == 1
              and changes(emfold_fit_passes[10m]) + changes(emfold_fit_iteration[10m]) == 0
            ) or (
              emfold_jobs{state="running"} > 0
              and on (job, instance) changes(emfold_round_duration_seconds_count{phase="accumulate"}[10m]) == 0
            )
          for: 20m
          labels: {severity: warning}
          annotations:
            summary: '{{ or $labels.job_id "A running job" }} has not ended a round for half an hour.'
            runbook_url: docs/monitoring.md#emfoldjobstalled

        # A fall usually ends its fit, so this also covers those that have just finished.
        - alert: EmfoldObjectiveFalling
          expr: emfold_fit_gain < -1e-6 unless emfold_fit_running offset 15m == 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: The objective of {{ $labels.job_id }} fell in its last step.
            runbook_url: docs/monitoring.md#emfoldobjectivefalling

        # Against the mean of the other ranks.
        - alert: EmfoldRankStraggling
          expr: |
            rate(emfold_rank_accumulate_seconds_total[10m]) > 0.3
            and rate(emfold_rank_accumulate_seconds_total[10m]) > 1.3 * (
              sum by (job, instance) (rate(emfold_rank_accumulate_seconds_total[10m]))
              - on (job, instance) group_right rate(emfold_rank_accumulate_seconds_total[10m])
            ) / on (job, instance) group_left () (count by (job, instance) (emfold_rank_accumulate_seconds_total) - 1)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Rank {{ $labels.rank }} keeps the others waiting.
            runbook_url: docs/monitoring.md#emfoldrankstraggling

        # Idle datasets fill the budget by design. 1.2 times the default one is 90% of the memory.
        - alert: EmfoldMemoryNearlyFull
          expr: emfold_rank_memory_process_bytes > 1.2 * emfold_rank_memory_limit_bytes
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: Rank {{ $labels.rank }} uses far more memory than its budget.
            runbook_url: docs/monitoring.md#emfoldmemorynearlyfull

        - alert: EmfoldDiskNearlyFull
          expr: emfold_state_disk_free_bytes < 0.1 * emfold_state_disk_size_bytes
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The disk of emfold's state is over 90% full.
            runbook_url: docs/monitoring.md#emfolddisknearlyfull

        - alert: EmfoldCheckpointsFailing
          expr: increase(emfold_checkpoints_total{result="failed"}[5m]) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: emfold cannot write checkpoints.
            runbook_url: docs/monitoring.md#emfoldcheckpointsfailing
