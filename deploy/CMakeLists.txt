# What `cmake --install` and `cpack` lay out.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

if(TARGET emfold_scorer)
  install(TARGETS emfold_scorer DESTINATION lib/emfold)
endif()
install(TARGETS emfold emfold-server)
install(TARGETS emfold_local_only DESTINATION lib/emfold)
if(SKBUILD)
  add_subdirectory(wheel)
endif()

# The wheel leaves out what follows.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/emfold TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(DIRECTORY slurm monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/emfold PATTERN kustomization.yaml EXCLUDE)
install(FILES package/completion.bash RENAME emfold
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES package/completion.zsh RENAME _emfold
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES package/emfold.service DESTINATION lib/systemd/system)

# The C++ client, as emfold::client.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/emfold)
foreach(part api client messages service)
  set_target_properties(emfold_${part} PROPERTIES EXPORT_NAME ${part} POSITION_INDEPENDENT_CODE ON)
  install(TARGETS emfold_${part} EXPORT emfold-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/client/cpp/client.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/emfold)
install(DIRECTORY ${EMFOLD_GENERATED}/emfold TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(EXPORT emfold-targets NAMESPACE emfold:: DESTINATION ${package_folder})
write_basic_package_version_file(emfold-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES package/emfold-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/emfold-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The emfold project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Fits mixtures and hidden Markov models by EM")
set(CPACK_PACKAGE_DESCRIPTION
    "A service with a gRPC API, for one machine or an MPI cluster, with its\ncommand line and its C++ client.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
