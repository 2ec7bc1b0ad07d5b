# The library through which Python scores in its own process. Python cannot load code that needs a
# sanitizer's runtime, so such a build leaves it out.
if(CMAKE_BUILD_TYPE MATCHES "^(Sanitize|Fuzz)$")
  return()
endif()

add_library(emfold_scorer MODULE scorer.cc)
target_link_libraries(emfold_scorer PRIVATE emfold_scoring emfold_model_file)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(emfold_scorer PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
set_target_properties(emfold_scorer PROPERTIES
  PREFIX "" OUTPUT_NAME scorer LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/emfold
  LINK_DEPENDS ${exports})
emfold_check_includes(emfold_scorer)
