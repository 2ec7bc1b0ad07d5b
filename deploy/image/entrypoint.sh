#!/usr/bin/env bash
# `launcher` and `worker` are the roles of an MPIJob. Anything else goes to the emfold command.
set -euo pipefail

readonly operator_hosts=/etc/mpi/hostfile
readonly hosts="${TMPDIR:-/tmp}/hosts"
readonly ssh_port=2222

say() {
  if [[ "${EMFOLD_LOG_FORMAT:-}" == json ]]; then
    printf '{"time":"%s","level":"info","message":"%s"}\n' "$(date -u +%FT%T.%3NZ)" "$1" >&2
  else
    echo "emfold-entrypoint: $1" >&2
  fi
}

# A signal's trap waits for a command in the foreground, but interrupts `wait`.
pause() {
  sleep 1 &
  wait $!
}

# Prints the first worker whose name is not known yet, or whose sshd does not answer.
first_missing_worker() {
  local name
  tail -n +2 <<<"$1" | while read -r name _; do
    if ! timeout 3 bash -c ": </dev/tcp/$name/$ssh_port" 2>/dev/null; then
      echo "$name"
      break
    fi
  done
}

# Sets `listing` to the hostfile, once all its workers answer. It may change meanwhile.
await_workers() {
  local missing reported=""
  while listing="$(<"$operator_hosts")" && missing="$(first_missing_worker "$listing")" && [[ -n "$missing" ]]; do
    [[ "$missing" == "$reported" ]] || say "waiting for $missing"
    reported="$missing"
    pause
  done
}

# The old ranks carry on until the new ones are there, which may take a node to be started.
can_move_from() {
  local next
  next="$(<"$operator_hosts")"
  [[ "$next" != "$1" && -z "$(first_missing_worker "$next")" ]]
}

drain() {
  [[ -z "${service:-}" ]] || { kill -TERM "$service" 2>/dev/null && wait "$service"; } || true
  service=""
}

launcher() {
  local listing
  # Plain TCP, unless the pod says otherwise. Probing for other networks only prints warnings.
  export OMPI_MCA_pml="${OMPI_MCA_pml:-ob1}" OMPI_MCA_btl="${OMPI_MCA_btl:-self,vader,tcp}"
  # ssh looks a name up once, so the operator's ten attempts would all go to a lost pod's address.
  export OMPI_MCA_plm_rsh_args="-o ConnectionAttempts=1" PRTE_MCA_plm_ssh_args="-o ConnectionAttempts=1"
  # Open MPI would add this file's hosts to those that it is given.
  unset OMPI_MCA_orte_default_hostfile PRTE_MCA_prte_default_hostfile
  if [[ "$(head -n 1 "$operator_hosts")" != "$HOSTNAME"[.\ ]* ]]; then
    say "$operator_hosts must start with this pod, $HOSTNAME; set runLauncherAsWorker in the MPIJob"
    exit 1
  fi
  while true; do
    await_workers
    # The launcher's name in the cluster may not resolve until it is ready.
    sed "1s/^[^ ]*/$HOSTNAME/" <<<"$listing" >"$hosts"
    emfold serve --hostfile "$hosts" "$@" &
    service=$!
    until can_move_from "$listing"; do
      kill -0 "$service" 2>/dev/null || exit 1
      pause
    done
    say "the number of workers has changed"
    drain
  done
}

worker() {
  local key="${TMPDIR:-/tmp}/host_key"
  [[ -e "$key" ]] || ssh-keygen -q -t ed25519 -N '' -f "$key"
  /usr/sbin/sshd -D -e -h "$key" &
  service=$!
  wait "$service"
  exit 1
}

# Neither role ever exits with 0, which would complete its pod, and so end the service for good.
trap 'drain; exit 143' TERM INT

case "${1:-}" in
  launcher) launcher "${@:2}" ;;
  worker) worker ;;
  *) exec emfold "$@" ;;
esac
