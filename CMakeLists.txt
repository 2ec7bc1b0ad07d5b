cmake_minimum_required(VERSION 3.25)
# Under pip, stop before anything is fetched or compiled if the system lacks a package.
if(SKBUILD)
  execute_process(COMMAND bash ${CMAKE_SOURCE_DIR}/deploy/wheel/check_packages.sh
                  RESULT_VARIABLE failed OUTPUT_VARIABLE command)
  if(failed)
    message(FATAL_ERROR "emfold needs more packages to build. Run this, and then pip again:\n"
                        " ${command}")
  endif()
endif()

# C is there for the packages whose CMake files probe with it.
project(emfold VERSION 0.1.0 LANGUAGES C CXX)

option(EMFOLD_TESTS "Build the tests" ON)
option(EMFOLD_FUZZ "Link the fuzz targets with libFuzzer" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The wheel takes this component. deploy/CMakeLists.txt has the rest of an installation.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "" FORCE)
find_package(MPI REQUIRED COMPONENTS CXX)
# Debian's Protobuf has no package file of its own.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_path(BOOST_INCLUDE_DIR boost/version.hpp REQUIRED)
find_package(Threads REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip)
pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)
foreach(package absl gRPC hwy Eigen3 prometheus-cpp spdlog simdjson nlohmann_json CLI11 SQLiteCpp)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Only an explicit fused multiply-add may round once, so that equal formulas give equal bits.
add_compile_options(-ffp-contract=off)
add_compile_definitions(EMFOLD_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)

add_library(emfold_options INTERFACE)
target_include_directories(emfold_options INTERFACE ${PROJECT_SOURCE_DIR})
# A designated initialiser may leave members at their defaults.
target_compile_options(emfold_options INTERFACE
  -Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)

include(.ci/libraries.cmake)
include(.ci/arrow.cmake)

# Python's scorer is a shared library of this code. Nothing replaces its functions at run time, so
# the compiler may inline them as it does in a program.
block()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  string(APPEND CMAKE_CXX_FLAGS " -fno-semantic-interposition")
  add_subdirectory(proto)
  add_subdirectory(worker)
endblock()
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(deploy)
emfold_add_layer_check()

if(EMFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
