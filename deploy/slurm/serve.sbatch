#!/usr/bin/env bash
# Serves until the time is up. The next one on the same state resumes the jobs, on any nodes.
# Usage: sbatch [--nodes N --time T] serve.sbatch --state-dir DIR --tls-cert FILE --tls-key FILE --token-file FILE
#SBATCH --job-name=emfold
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --signal=B:TERM@60
set -euo pipefail

# One rank on each node, with a thread for each core. This script runs on the first.
hosts="emfold-$SLURM_JOB_ID.hosts"
scontrol show hostnames | sed 's/$/ slots=1/' >"$hosts"
echo "export EMFOLD_SERVER=$(hostname --fqdn):50051"
exec emfold serve --hostfile "$hosts" --listen 0.0.0.0:50051 --metrics-listen off "$@"
