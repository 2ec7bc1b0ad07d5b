# find_package(emfold) gives the target emfold::client.
include(CMakeFindDependencyMacro)
# Debian's Protobuf has no package file of its own.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf)
endif()
find_dependency(absl CONFIG)
find_dependency(gRPC CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/emfold-targets.cmake)
