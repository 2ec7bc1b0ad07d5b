#!/usr/bin/env bash
# Turns a minimal Debian 12 into the image. Usage, as root: install.sh PACKAGE
# The package is what `./dev package` made, with either toolchain.
set -euo pipefail
here="$(dirname "${BASH_SOURCE[0]}")"

packages=(openssh-server ca-certificates)
if [[ "$1" == *.deb ]]; then
  packages+=("$(realpath "$1")")
else
  tar -C / -xzf "$1"
  ln -s /opt/emfold/bin/emfold /opt/emfold/bin/emfold-server /usr/local/bin
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
apt-get clean
# Host keys in an image would be shared by everyone who has it.
rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_*

# sshd turns away an account whose password is locked, as against impossible.
useradd --uid 10001 --user-group --create-home --shell /bin/sh --password '*' emfold
install -d -o emfold -g emfold -m 700 /var/lib/emfold
install -m 644 "$here/sshd_config" /etc/ssh/sshd_config
install -m 644 "$here/ssh_config" /etc/ssh/ssh_config
install "$here/entrypoint.sh" /usr/local/bin/emfold-entrypoint
