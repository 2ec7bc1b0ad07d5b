# How a folder becomes a library, and how the build keeps the folders in order.
#
# All the folders share one include root, so neither the compiler nor the linker would object to an
# include of a later folder. Each folder therefore records which others it links, and the build runs
# check_layers.cmake on that record.

# The library of the current folder, from all of its .cc files. USES and PRIVATE name what it links.
# Those of emfold must exist already, so there can be no cycle.
function(emfold_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;BORROWS")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name}
    PUBLIC $<BUILD_INTERFACE:emfold_options> ${arg_USES} PRIVATE ${arg_PRIVATE})
  emfold_check_includes(${name} BORROWS ${arg_BORROWS})
endfunction()

# Lets the current folder include the headers of what `target` links, directly or not. A module
# also names the libraries whose code it BORROWS without linking them.
function(emfold_check_includes target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "BORROWS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  get_target_property(libraries ${target} LINK_LIBRARIES)
  list(FILTER libraries INCLUDE REGEX "^emfold_")

  set(visible ${folder})
  foreach(library IN LISTS libraries arg_BORROWS)
    if(NOT TARGET ${library})
      message(FATAL_ERROR "${folder} links ${library}, which is not the library of an earlier "
                          "folder; move the code that both need to an earlier folder")
    endif()
    get_property(inherited TARGET ${library} PROPERTY EMFOLD_VISIBLE_FOLDERS)
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_property(TARGET ${target} PROPERTY EMFOLD_VISIBLE_FOLDERS ${visible})

  list(JOIN visible " " line)
  set_property(GLOBAL APPEND_STRING PROPERTY EMFOLD_LAYERS "${line}\n")
  file(GLOB files CONFIGURE_DEPENDS *.h *.cc *.proto)
  set_property(GLOBAL APPEND PROPERTY EMFOLD_LAYER_FILES ${files})
endfunction()

# Adds the target emfold_layers, which runs the check when a source changes. Call it after the last
# folder.
function(emfold_add_layer_check)
  get_property(layers GLOBAL PROPERTY EMFOLD_LAYERS)
  get_property(files GLOBAL PROPERTY EMFOLD_LAYER_FILES)
  set(record ${PROJECT_BINARY_DIR}/layers.txt)
  set(check ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_layers.cmake)
  file(CONFIGURE OUTPUT ${record} CONTENT "${layers}")
  add_custom_command(
    OUTPUT layers.checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYERS=${record} -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${check} ${record} ${files}
    COMMENT "Checking that each folder includes only what it links")
  add_custom_target(emfold_layers DEPENDS layers.checked)
endfunction()
