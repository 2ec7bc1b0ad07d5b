#!/usr/bin/env bash
# Usage: run.sh BUILD SECONDS TARGET. The corpus, the log and any finding go under BUILD.
set -euo pipefail

readonly build="$1" seconds="$2" target="$3"
readonly log="$build/$target.log"
mkdir -p "$build/corpus/$target"

# The largest model that the limits allow takes several gigabytes under the sanitizers.
if "$build/bin/fuzz_$target" "$build/corpus/$target" "$(dirname "$0")/seeds/$target" \
  -max_total_time="$seconds" -max_len=4096 -timeout=120 -rss_limit_mb=8000 \
  -artifact_prefix="$build/$target-" 2>"$log"; then
  echo "$target: $(tail -n 1 "$log")"
else
  grep -av '^#[0-9]\|NEW_FUNC' "$log" | tail -n 60
  echo "$target: failed; the whole log is $log"
  exit 1
fi
