# Built with the tests, or on its own against an installed tosavec.
cmake_minimum_required(VERSION 3.25)
project(tosavec_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(tosavec REQUIRED)
endif()

add_executable(simulator simulator.cpp)
target_link_libraries(simulator PRIVATE tosavec::oracles)

add_library(kernels_plugin MODULE kernels_plugin.c)
target_link_libraries(kernels_plugin PRIVATE tosavec::plugin)

add_library(graph_plugin MODULE graph_plugin.cpp)
target_link_libraries(graph_plugin PRIVATE tosavec::plugin tosavec::executor)

add_executable(served_simulator served_simulator.cpp)
target_link_libraries(served_simulator PRIVATE tosavec::executor)

add_library(board_plugin MODULE board/kernels.c)
target_link_libraries(board_plugin PRIVATE tosavec::plugin)

if(NOT PROJECT_IS_TOP_LEVEL)
  # Never linked: compiled so that warnings and the linter reach what only a board runs.
  set(runtime ${CMAKE_CURRENT_SOURCE_DIR}/../harness/export/runtime)
  add_library(board_runner OBJECT board/cortex_m.c ${runtime}/tosavec_runner.c)
  target_include_directories(board_runner PRIVATE ${runtime})
  target_link_libraries(board_runner PRIVATE tosavec::plugin)
  target_compile_options(board_runner PRIVATE -std=c99 -ffreestanding -Wall -Wextra -Wpedantic
    $<$<BOOL:${TOSAVEC_WERROR}>:-Werror>)
endif()

add_library(scoreboard SHARED rtl/scoreboard.cpp)
target_link_libraries(scoreboard PRIVATE tosavec::oracles)
