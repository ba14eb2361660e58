# Gives `target` a function that returns these files by name, so that the command has them wherever
# it is installed.
function(tosavec_embed_files target function)
  set(entries "")
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND entries "{\"${name}\", R\"file(${text})file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include <map>
#include <string>
namespace tosavec {
const std::map<std::string, std::string>& @function@() {
  static const std::map<std::string, std::string> files{@entries@};
  return files;
}
}
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${function}.cpp)
endfunction()
