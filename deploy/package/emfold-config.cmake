# find_package(emfold) gives the target emfold::client.
include(CMakeFindDependencyMacro)
# Debian's Protobuf has no package file of its own.
find_dependency(Protobuf)
find_dependency(absl CONFIG)
find_dependency(gRPC CONFIG)
include(${CMAKE_CURRENT_LIST_DIR}/emfold-targets.cmake)
