# Defines vela_pack_script(), so that the command has that script wherever it is installed.
set(script harness/implementations/vela_pack.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} text)
file(CONFIGURE OUTPUT vela_pack.cpp @ONLY CONTENT [[
#include "tosavec/harness/implementations/vela.h"
const char* tosavec::vela_pack_script() { return R"file(@text@)file"; }
]])
target_sources(tosavec_harness PRIVATE ${PROJECT_BINARY_DIR}/vela_pack.cpp)
