#!/usr/bin/env bash
# Runs before pip builds emfold. If Debian's or Ubuntu's packages are missing, it prints the command
# that installs them all, and fails. On another system CMake reports what it cannot find.
set -euo pipefail

# shellcheck source=.ci/toolchain.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/toolchain.sh"

system_is_new_enough || exit 0
mapfile -t missing < <(missing_among "${product_packages[@]}")
((${#missing[@]} > 0)) || exit 0
prefix="sudo "
((EUID != 0)) || prefix=""
echo "${prefix}apt-get update && ${prefix}apt-get install --no-install-recommends ${missing[*]}"
exit 1
