# It outlives the MPIJob, but not `kubectl delete -k`.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: emfold-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
