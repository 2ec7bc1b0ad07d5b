emfold_library(emfold_row_text
  SOURCES row_text.cc
  USES emfold_support
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(emfold
  catalog_commands.cc component_table.cc connection.cc data_commands.cc dataset_report.cc files.cc
  fit_text.cc flags.cc guardian.cc interrupts.cc job_commands.cc job_outcome.cc local_service.cc
  main.cc row_commands.cc service_commands.cc show_command.cc terminal.cc world.cc
  report/chart.cc report/data_sections.cc report/html.cc report/report.cc report/search_sections.cc)
target_link_libraries(emfold PRIVATE
  emfold_client emfold_row_text emfold_serving CLI11::CLI11
  nlohmann_json::nlohmann_json)
# The command starts the server that lies beside it.
add_dependencies(emfold emfold-server)
