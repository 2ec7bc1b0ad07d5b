# Small, and with no TLS or token: only `kubectl port-forward` and this namespace's pods can call it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Its own, because applying production over it would open the port and leave the pods as they are.
namespace: emfold-trial
resources: [../base]
images:
  - {name: emfold, newTag: 0.1.0}
patches:
  - target: {kind: MPIJob}
    patch: |-
      # The number of workers. The launcher has one more rank.
      - {op: replace, path: /spec/mpiReplicaSpecs/Worker/replicas, value: 2}
      - op: replace
        path: /spec/mpiReplicaSpecs/Worker/template/spec/containers/0/resources
        value:
          requests: {cpu: 500m, memory: 1Gi}
          limits: {cpu: 500m, memory: 1Gi}
      - op: copy
        from: /spec/mpiReplicaSpecs/Worker/template/spec/containers/0/resources
        path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/resources
  - target: {kind: MPIJob}
    path: no-secrets.yaml
  - target: {kind: NetworkPolicy, name: emfold-api}
    patch: |-
      - {op: add, path: /spec/ingress/0/from, value: [{podSelector: {}}]}
  - target: {kind: PersistentVolumeClaim}
    patch: |-
      - {op: replace, path: /spec/resources/requests/storage, value: 5Gi}
