# Finds Arrow and Parquet, as the target emfold_arrow_libraries, and builds the modules that use them.
#
# An installed Arrow, such as conda's, is used as it is. Debian has none, so there the headers and
# the two libraries come from pyarrow's wheel. The libraries are then installed beside the modules.

set(EMFOLD_PYARROW_VERSION 27.0.0)
set(EMFOLD_MODULE_FOLDER ${PROJECT_BINARY_DIR}/lib/emfold)

# Sets `result` to a folder that holds the pinned pyarrow. That is Python's own if it has this
# version. Otherwise pip unpacks the wheel in the build folder.
function(emfold_find_pyarrow result)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.metadata as m; print(m.distribution('pyarrow').locate_file(''))"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(record pyarrow-${EMFOLD_PYARROW_VERSION}.dist-info)
  if(NOT EXISTS ${folder}/${record})
    set(folder ${PROJECT_BINARY_DIR}/pyarrow-${EMFOLD_PYARROW_VERSION})
  endif()
  if(NOT EXISTS ${folder}/${record})
    # The libraries are the same in the wheels for every Python.
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip install --quiet --disable-pip-version-check --no-compile
              --no-deps --only-binary :all: --python-version 3.12 --upgrade --target ${folder}
              pyarrow==${EMFOLD_PYARROW_VERSION}
      RESULT_VARIABLE failed ERROR_VARIABLE reason)
    if(failed)
      message(FATAL_ERROR "emfold needs Arrow, and pip could not fetch pyarrow "
                          "${EMFOLD_PYARROW_VERSION}. Install python3-pip, or give the prefix of "
                          "Arrow's C++ libraries in CMAKE_PREFIX_PATH.\n${reason}")
    endif()
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

add_library(emfold_arrow_libraries INTERFACE)
find_package(Parquet CONFIG QUIET)
if(Parquet_FOUND)
  target_link_libraries(emfold_arrow_libraries INTERFACE Parquet::parquet_shared Arrow::arrow_shared)
else()
  block()
    emfold_find_pyarrow(packages)
    file(GLOB libraries ${packages}/pyarrow/libparquet.so.* ${packages}/pyarrow/libarrow.so.*)
    file(COPY ${libraries} DESTINATION ${EMFOLD_MODULE_FOLDER})
    list(TRANSFORM libraries REPLACE ".*/" ${EMFOLD_MODULE_FOLDER}/)
    target_link_libraries(emfold_arrow_libraries INTERFACE ${libraries})
    target_include_directories(emfold_arrow_libraries SYSTEM INTERFACE ${packages}/pyarrow/include)
    install(FILES ${libraries} DESTINATION lib/emfold)
    install(DIRECTORY ${packages}/pyarrow-${EMFOLD_PYARROW_VERSION}.dist-info/licenses/
            DESTINATION share/doc/emfold/arrow)
  endblock()
endif()

# The module lib/emfold/NAME.so, for the target emfold_NAME, from the current folder's .cc files.
# proto/cpp/support/module.h says why Arrow stays in modules. A message type may be registered only
# once in a process, so a module takes the code that it BORROWS from the program that loads it.
function(emfold_arrow_module target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;BORROWS")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  string(REGEX REPLACE "^emfold_" "" name ${target})
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} SYSTEM PRIVATE ${EMFOLD_GENERATED})
  target_link_libraries(${target} PRIVATE
    emfold_options emfold_arrow_libraries ${arg_USES} absl::statusor absl::strings protobuf::libprotobuf)
  add_dependencies(${target} emfold_messages)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${EMFOLD_MODULE_FOLDER}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  emfold_check_includes(${target} BORROWS ${arg_BORROWS})
  install(TARGETS ${target} DESTINATION lib/emfold)
endfunction()
