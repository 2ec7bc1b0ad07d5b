# The base lists what needs a Secret first: three variables, two mounts and two volumes.
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/env/0}
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/env/0}
- op: replace
  path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/env/0
  value: {name: EMFOLD_INSECURE, value: "true"}
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/volumeMounts/0}
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/volumeMounts/0}
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/volumes/0}
- {op: remove, path: /spec/mpiReplicaSpecs/Launcher/template/spec/volumes/0}
