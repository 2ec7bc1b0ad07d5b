# Mounts your claim emfold-data, which every node must be able to read, as the data root.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: MPIJob}
    patch: |-
      - op: add
        path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/env/-
        value: {name: EMFOLD_DATA_ROOT, value: /data}
      - op: add
        path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/volumeMounts/-
        value: {name: data, mountPath: /data, readOnly: true}
      - op: add
        path: /spec/mpiReplicaSpecs/Launcher/template/spec/volumes/-
        value: {name: data, persistentVolumeClaim: {claimName: emfold-data, readOnly: true}}
      - op: add
        path: /spec/mpiReplicaSpecs/Worker/template/spec/containers/0/volumeMounts/-
        value: {name: data, mountPath: /data, readOnly: true}
      - op: add
        path: /spec/mpiReplicaSpecs/Worker/template/spec/volumes/-
        value: {name: data, persistentVolumeClaim: {claimName: emfold-data, readOnly: true}}
