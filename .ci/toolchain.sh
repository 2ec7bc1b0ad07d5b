# shellcheck shell=bash
# Sourced by ./dev: where the compiler and the libraries come from.

readonly cache="${XDG_CACHE_HOME:-$HOME/.cache}/emfold"
# What the programs are built from. A build by pip needs no more, as pip brings its own tools.
readonly product_packages=(
  g++ pkg-config
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc
  libopenmpi-dev openmpi-bin prometheus-cpp-dev libcurl4-openssl-dev zlib1g-dev
  libeigen3-dev libhwy-dev libboost-dev libfast-float-dev libsimdjson-dev nlohmann-json3-dev
  libzstd-dev libutf8proc-dev libspdlog-dev libcli11-dev
  libsqlitecpp-dev libssl-dev libxxhash-dev libminizip-dev libpugixml-dev
)
readonly build_packages=(
  "${product_packages[@]}" cmake ninja-build ccache python3-pip ca-certificates libgtest-dev libgmock-dev
)
readonly python_packages=(python3 python3-venv ca-certificates)
# Those of environment.yml that the programs need in order to run.
readonly conda_libraries=(
  openmpi libgrpc libparquet prometheus-cpp libhwy simdjson spdlog libsqlite libutf8proc xxhash
  minizip pugixml sqlitecpp
)

fail() {
  echo "dev: $*" >&2
  exit 2
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A member of these groups will be asked for a password.
can_install() {
  command -v apt-get >/dev/null || return 1
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { [[ -t 0 ]] && command -v sudo >/dev/null && id -nG | grep -qwE 'sudo|admin|wheel'; }
}

missing_among() {
  local package
  for package in "$@"; do
    [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] ||
      echo "$package"
  done
}

need_packages() {
  local missing
  mapfile -t missing < <(missing_among "$@")
  ((${#missing[@]} > 0)) || return 0
  can_install || fail "this needs root and apt-get, to install ${missing[*]}." \
    "To build and test without root, use ./dev --toolchain conda"
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

system_is_new_enough() {
  local name version
  # Debian's testing and unstable have no number.
  # shellcheck source=/dev/null
  read -r name version < <(. /etc/os-release && echo "$ID ${VERSION_ID:-99}")
  case "$name" in
    debian) ((${version%%.*} >= 12)) ;;
    ubuntu) ((${version%%.*} >= 24)) ;;
    *) return 1 ;;
  esac
}

default_toolchain() {
  local needed=("${build_packages[@]}" "${python_packages[@]}")
  if system_is_new_enough && { [[ -z "$(missing_among "${needed[@]}")" ]] || can_install; }; then
    echo system
  else
    echo "dev: the system's packages are too old or cannot be installed, so this uses conda-forge's" >&2
    echo conda
  fi
}

conda_program() {
  local program
  for program in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    ! command -v "$program" || return 0
  done
  fail "this needs micromamba, mamba or conda. micromamba is one file and needs no root: get it" \
    "from https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html," \
    "put it on the PATH, and run this again"
}

# Makes the environment of environment.yml, and puts it before anything else.
enter_conda() {
  local program
  CONDA_PREFIX="$cache/conda-$(sha256sum <environment.yml | cut -c 1-12)"
  if [[ ! -e "$CONDA_PREFIX/complete" ]]; then
    program="$(conda_program)"
    echo "dev: installing environment.yml in $CONDA_PREFIX" >&2
    rm -rf "$CONDA_PREFIX"
    MAMBA_ALWAYS_YES=true CONDA_ALWAYS_YES=true \
      "$program" env create --quiet --prefix "$CONDA_PREFIX" --file environment.yml >&2
    touch "$CONDA_PREFIX/complete"
  fi
  export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH" CC=gcc CXX=g++
  # Another environment, or a cluster's modules, would mix their libraries in.
  unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH \
    CMAKE_PREFIX_PATH MPI_HOME OPAL_PREFIX
}

# Fills a folder with the libraries that the build used, for a life at another path.
stage_conda_libraries() {
  local folder="$1" final_path="$2" name record pins=()
  command -v micromamba >/dev/null || fail "only micromamba can make this package; put it on the PATH"
  for name in "${conda_libraries[@]}"; do
    # NAME-VERSION-BUILD.json
    record="$(basename "$CONDA_PREFIX/conda-meta/$name"-[0-9]*.json .json)"
    record="${record#"$name"-}"
    pins+=("$name=${record/-/=}")
  done
  micromamba create --yes --quiet --always-copy --prefix "$folder" --relocate-prefix "$final_path" \
    --override-channels --channel conda-forge "${pins[@]}"
}
