apiVersion: 1
providers:
  - name: emfold
    type: file
    options: {path: /etc/grafana/dashboards}
