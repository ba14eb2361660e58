# Defines runtime_files(), so that the command can write the C runner wherever it is installed.
set(runtime_entries "")
foreach(file fuzz/tosavec_plugin.h harness/export/runtime/tosavec_runner.h
    harness/export/runtime/tosavec_runner.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  string(APPEND runtime_entries "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT runtime_files.cpp @ONLY CONTENT [[
#include "tosavec/harness/export/runtime_files.h"
const tosavec::Files& tosavec::runtime_files() {
  static const Files files{@runtime_entries@};
  return files;
}
]])
target_sources(tosavec_harness PRIVATE ${PROJECT_BINARY_DIR}/runtime_files.cpp)
