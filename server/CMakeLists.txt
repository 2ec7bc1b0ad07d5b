add_subdirectory(metrics)
add_subdirectory(store)
add_subdirectory(fit)
add_subdirectory(jobs)
add_subdirectory(rpc)

add_executable(emfold-server lifeline.cc main.cc service.cc)
target_link_libraries(emfold-server PRIVATE emfold_rpc absl::cleanup CLI11::CLI11)
