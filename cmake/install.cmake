# The command, its fuzz targets, and the library with those headers that are promised to last.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tosavec)
set_target_properties(tosavec_plugin PROPERTIES EXPORT_NAME plugin)
install(TARGETS tosavec_core tosavec_oracles tosavec_executor tosavec_plugin EXPORT tosavec
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT tosavec NAMESPACE tosavec:: FILE tosavec-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(tosavec-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tosavec-config.cmake ${PROJECT_BINARY_DIR}/tosavec-config-version.cmake
  DESTINATION ${package_dir})

install(TARGETS tosavec)
install(PROGRAMS cluster/tosavec-slurm TYPE BIN)
install(FILES cli/completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tosavec)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(TARGET fuzzers)
  foreach(name differential readers plain ${fuzz_differential_names} ${fuzz_readers_names})
    install(PROGRAMS ${PROJECT_BINARY_DIR}/tosavec-fuzz-${name} DESTINATION ${libexec_dir} OPTIONAL)
  endforeach()
  install(DIRECTORY corpus DESTINATION ${data_dir})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tosavec authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Generate, run and fuzz tests for TOSA implementations")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For building against the library, and for names in a sanitizer's report.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libfmt-dev, libhwy-dev, libflatbuffers-dev, flatbuffers-compiler-dev, libtbb-dev, nlohmann-json3-dev, llvm")
include(CPack)
