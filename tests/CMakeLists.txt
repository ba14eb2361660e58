find_package(GTest REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
include(GoogleTest)

enable_language(C)
add_library(faulty_plugin MODULE faulty_plugin.c)
target_link_libraries(faulty_plugin PRIVATE tosavec::plugin)
add_library(fake_plugin MODULE fakes/fake_plugin.cpp)
target_link_libraries(fake_plugin PRIVATE tosavec::plugin tosavec::core)
foreach(target faulty_plugin fake_plugin kernels_plugin graph_plugin simulator)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TOSAVEC_WERROR}>:-Werror>)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET fuzzers)
  list(FILTER sources EXCLUDE REGEX "/campaign_test\\.cpp$")
endif()
add_executable(tosavec-tests ${sources})
target_link_libraries(tosavec-tests PRIVATE tosavec::fuzz GTest::gtest_main ${MPFR_LIBRARY}
  pugixml::pugixml hwy::hwy ${XXHASH_LIBRARY})
# simd_test.cpp includes itself once for each target.
target_include_directories(tosavec-tests PRIVATE .)
target_compile_definitions(tosavec-tests PRIVATE
  TOSAVEC_PROGRAM="$<TARGET_FILE:tosavec>" SIMULATOR="$<TARGET_FILE:simulator>"
  FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>" GRAPH_PLUGIN="$<TARGET_FILE:graph_plugin>"
  KERNELS_PLUGIN="$<TARGET_FILE:kernels_plugin>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
set_property(SOURCE adapters_test.cpp thrown_errors_test.cpp PROPERTY COMPILE_DEFINITIONS
  FAKE_PLUGIN="$<TARGET_FILE:fake_plugin>" $<$<TARGET_EXISTS:fuzzers>:HAS_FUZZ_TARGETS>)
tosavec_compile_options(tosavec-tests)
tosavec_unite_folders(tosavec-tests)
set_source_files_properties(simd_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The time goes into the libraries, and optimising the tests themselves would only slow the build.
target_compile_options(tosavec-tests PRIVATE -O0)
tosavec_link_optimised_first(tosavec-tests)
add_dependencies(tosavec-tests tosavec simulator faulty_plugin fake_plugin graph_plugin kernels_plugin)
gtest_discover_tests(tosavec-tests DISCOVERY_MODE PRE_TEST)

add_subdirectory(judge)
add_subdirectory(rewrites)

add_test(NAME corpus.peers COMMAND tosavec run ${PROJECT_SOURCE_DIR}/corpus/peers)

if(TARGET fuzzers)
  foreach(name differential readers)
    add_test(NAME corpus.${name}
      COMMAND ${PROJECT_BINARY_DIR}/tosavec-fuzz-${name} -runs=0 ${PROJECT_SOURCE_DIR}/corpus/${name})
  endforeach()
  # GCC 12 builds SCALAR in place of this target, so no other test meets it.
  add_test(NAME corpus.portable
    COMMAND ${PROJECT_BINARY_DIR}/tosavec-fuzz-differential -runs=0 ${PROJECT_SOURCE_DIR}/corpus/differential)
  set_tests_properties(corpus.portable PROPERTIES ENVIRONMENT TOSAVEC_FUZZ_A=executor:EMU128
    SKIP_REGULAR_EXPRESSION "has no SIMD target")
  add_test(NAME fuzz.short_campaign
    COMMAND tosavec fuzz --time 5 --seed 1 -j 1 --corpus fuzz-corpus --findings findings)
endif()

# `ctest -L peer` compares with Arm's tools, if they were on the PATH when CMake ran.
find_program(PEER_GENERATOR tosa_verif_conformance_generator)
if(PEER_GENERATOR)
  add_test(NAME peer.cross_check
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peer/run.sh $<TARGET_FILE:tosavec> ${CMAKE_CURRENT_BINARY_DIR}/peer)
  set_tests_properties(peer.cross_check PROPERTIES LABELS peer TIMEOUT 14400)
endif()
