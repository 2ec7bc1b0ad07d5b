# It needs the Secrets emfold-tls and emfold-token. docs/deployment.md shows how to make them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: emfold
resources: [../base]
# Add this for `load --remote`:
# components: [../data]
images:
  - {name: emfold, newName: registry.example.com/emfold, newTag: 0.1.0}
patches:
  - target: {kind: MPIJob}
    patch: |-
      # The number of workers. The launcher has one more rank.
      - {op: replace, path: /spec/mpiReplicaSpecs/Worker/replicas, value: 3}
      - op: replace
        path: /spec/mpiReplicaSpecs/Worker/template/spec/containers/0/resources
        value:
          requests: {cpu: "4", memory: 16Gi}
          limits: {cpu: "4", memory: 16Gi}
      # Every rank gets an equal share of the rows, so the launcher gets what a worker does.
      - op: copy
        from: /spec/mpiReplicaSpecs/Worker/template/spec/containers/0/resources
        path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/resources
