apiVersion: v1
kind: Namespace
metadata:
  name: emfold
  labels:
    pod-security.kubernetes.io/enforce: restricted
