# For `promtool test rules`. Each case lists every alert that fires, so it also shows that no other does.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: down, after a short outage that is no alert
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1 0 0 1+0x6 0+0x20}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="EmfoldDown"}', value: 1}

  - name: the target has vanished
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="EmfoldDown"}', value: 1}

  - name: crashes
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_restarts_total{job="emfold", instance="a"}', values: 7+0x5 8 _ 9+0x5 10+0x45}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="EmfoldRestartLoop"}', value: 1}
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples: []

  - name: one fit stands still while another has finished
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_fit_running{job="emfold", instance="a", job_id="j"}', values: 1+0x60}
      - {series: 'emfold_fit_passes{job="emfold", instance="a", job_id="j"}', values: 0+1x10 10+0x50}
      - {series: 'emfold_fit_iteration{job="emfold", instance="a", job_id="j"}', values: 5+0x60}
      - {series: 'emfold_fit_running{job="emfold", instance="a", job_id="done"}', values: 0+0x60}
      - {series: 'emfold_fit_passes{job="emfold", instance="a", job_id="done"}', values: 9+0x60}
      - {series: 'emfold_fit_iteration{job="emfold", instance="a", job_id="done"}', values: 5+0x60}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EmfoldJobStalled", job_id="j"}', value: 1}

  - name: no round ends
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_jobs{job="emfold", instance="a", state="running"}', values: 1+0x60}
      - {series: 'emfold_round_duration_seconds_count{job="emfold", instance="a", phase="accumulate"}', values: 0+9x10 90+0x50}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="EmfoldJobStalled"}', value: 1}

  - name: a fall ends a fit, where rounding is no alert
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_fit_gain{job="emfold", instance="a", job_id="j"}', values: 0.1 -1e-12 -1e-12 -1e-12 -0.01+0x50}
      - {series: 'emfold_fit_running{job="emfold", instance="a", job_id="j"}', values: 1+0x3 0+0x50}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="EmfoldObjectiveFalling", job_id="j"}', value: 1}
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: a rank slows down
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_rank_accumulate_seconds_total{job="emfold", instance="a", rank="0"}', values: 0+30x60}
      - {series: 'emfold_rank_accumulate_seconds_total{job="emfold", instance="a", rank="1"}', values: 0+33x29 990+45x30}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="EmfoldRankStraggling", rank="1"}', value: 1}

  - name: memory, the disk and checkpoints
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_rank_memory_limit_bytes{job="emfold", instance="a", rank="1"}', values: 750+0x60}
      - {series: 'emfold_rank_memory_process_bytes{job="emfold", instance="a", rank="1"}', values: 800+0x10 950+0x50}
      - {series: 'emfold_state_disk_size_bytes{job="emfold", instance="a"}', values: 100+0x60}
      - {series: 'emfold_state_disk_free_bytes{job="emfold", instance="a"}', values: 20+0x20 5+0x40}
      - {series: 'emfold_checkpoints_total{job="emfold", instance="a", result="failed"}', values: 0+0x30 1+9x30}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="EmfoldMemoryNearlyFull", rank="1"}', value: 1}
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="EmfoldMemoryNearlyFull", rank="1"}', value: 1}
          - {labels: '{alertname="EmfoldDiskNearlyFull"}', value: 1}
          - {labels: '{alertname="EmfoldCheckpointsFailing"}', value: 1}

  - name: it answers, but never becomes ready
    interval: 1m
    input_series:
      - {series: 'up{job="emfold", instance="a"}', values: 1+0x60}
      - {series: 'emfold_ready{job="emfold", instance="a"}', values: 0+0x60}
    promql_expr_test:
      - expr: sum by (alertname, job_id, rank) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="EmfoldDown"}', value: 1}
