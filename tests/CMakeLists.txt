find_package(GTest REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
include(GoogleTest)

enable_language(C)
add_library(faulty_plugin MODULE fakes/faulty_plugin.c)
target_link_libraries(faulty_plugin PRIVATE tosavec::plugin)
add_library(fake_plugin MODULE fakes/fake_plugin.cpp)
target_link_libraries(fake_plugin PRIVATE tosavec::plugin tosavec::core)
foreach(target faulty_plugin fake_plugin kernels_plugin graph_plugin simulator)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TOSAVEC_WERROR}>:-Werror>)
endforeach()

add_library(test_support STATIC support/support.cpp support/rewrites.cpp)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC tosavec::fuzz GTest::gtest_main ${MPFR_LIBRARY})
target_compile_definitions(test_support PUBLIC
  TOSAVEC_PROGRAM="$<TARGET_FILE:tosavec>" SIMULATOR="$<TARGET_FILE:simulator>"
  FAULTY_PLUGIN="$<TARGET_FILE:faulty_plugin>" FAKE_PLUGIN="$<TARGET_FILE:fake_plugin>"
  GRAPH_PLUGIN="$<TARGET_FILE:graph_plugin>" KERNELS_PLUGIN="$<TARGET_FILE:kernels_plugin>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" $<$<TARGET_EXISTS:fuzzers>:HAS_FUZZ_TARGETS>)
tosavec_compile_options(test_support)
tosavec_unite_folders(test_support)
target_compile_options(test_support PRIVATE -O0)

# A program for each folder: test-core, test-formats and so on.
foreach(folder core formats operators executor generator judge harness cli fuzz)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT TARGET fuzzers)
    list(FILTER sources EXCLUDE REGEX "/campaign_test\\.cpp$")
  endif()
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE test_support)
  tosavec_compile_options(test-${folder})
  tosavec_unite_folders(test-${folder})
  # The time goes into the libraries, and optimising the tests themselves would only slow the build.
  target_compile_options(test-${folder} PRIVATE -O0)
  add_dependencies(test-${folder} tosavec simulator faulty_plugin fake_plugin graph_plugin kernels_plugin)
  gtest_discover_tests(test-${folder} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 900)
endforeach()
target_link_libraries(test-formats PRIVATE ${XXHASH_LIBRARY})
target_link_libraries(test-harness PRIVATE pugixml::pugixml)
target_link_libraries(test-executor PRIVATE hwy::hwy)
# simd_test.cpp includes itself once for each target.
target_include_directories(test-executor PRIVATE executor)
set_source_files_properties(executor/simd_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(judge_cases STATIC backends/float_graphs.cpp backends/variants.cpp backends/winograd.cpp)
target_include_directories(judge_cases PUBLIC backends)
target_link_libraries(judge_cases PUBLIC tosavec::fuzz)
tosavec_compile_options(judge_cases)
tosavec_unite_folders(judge_cases)
target_compile_options(judge_cases PRIVATE -O1)
target_link_libraries(test-judge PRIVATE judge_cases)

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
    COMMAND ${PROJECT_SOURCE_DIR}/tools/peer/run.sh $<TARGET_FILE:tosavec> ${CMAKE_CURRENT_BINARY_DIR}/peer)
  set_tests_properties(peer.cross_check PROPERTIES LABELS peer TIMEOUT 14400)
endif()
