# The toolchain of `./dev --toolchain conda`. Versions are bounded to those that were tested.
name: emfold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=15
  - gxx=15
  - cmake>=3.25
  - ninja
  - ccache
  - pkg-config
  - openmpi=5
  - libgrpc
  - libarrow=25
  - libparquet=25
  - prometheus-cpp
  - eigen=5
  - libhwy=1.4
  - libboost-headers
  - fast_float
  - simdjson
  - nlohmann_json
  - spdlog
  - cli11
  - libsqlite
  - libutf8proc
  - openssl
  - xxhash
  - zlib
  - zstd
  - gtest
  - gmock
  # For the tests.
  - python=3.11
  - pip
