global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [/prometheus/rules.yaml]
scrape_configs:
  - job_name: emfold
    static_configs:
      - targets: ["emfold:9464"]
