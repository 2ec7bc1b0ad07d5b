add_subdirectory(metrics)
add_subdirectory(store)
add_subdirectory(fit)
add_subdirectory(jobs)
add_subdirectory(rpc)

add_executable(emfold-server main.cc stop_request.cc)
target_link_libraries(emfold-server PRIVATE emfold_rpc CLI11::CLI11 spdlog::spdlog)
