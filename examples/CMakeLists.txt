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
