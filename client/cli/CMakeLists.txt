# A folder may use only those before it.
add_subdirectory(launch)
add_subdirectory(output)
add_subdirectory(report)
add_subdirectory(commands)
add_subdirectory(flags)

add_executable(emfold main.cc)
target_link_libraries(emfold PRIVATE emfold_cli_flags)
emfold_check_includes(emfold)
# The command starts the server that lies beside it.
add_dependencies(emfold emfold-server)
# Python looks for its scorer beside the command.
if(TARGET emfold_scorer)
  add_dependencies(emfold emfold_scorer)
endif()

# The modules that are loaded at run time.
add_subdirectory(preload)
add_subdirectory(parquet)
