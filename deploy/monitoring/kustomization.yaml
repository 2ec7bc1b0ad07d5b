apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [pod-monitor.yaml, alerts.yaml]
configMapGenerator:
  - name: emfold-dashboards
    files: [dashboards/convergence.json, dashboards/service.json]
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads the ConfigMaps that have this label.
      labels: {grafana_dashboard: "1"}
