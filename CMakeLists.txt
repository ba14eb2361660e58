cmake_minimum_required(VERSION 3.25)
project(tosavec VERSION 0.8.0 LANGUAGES CXX)

option(TOSAVEC_WERROR "Treat warnings as errors" OFF)
option(TOSAVEC_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TOSAVEC_FUZZER "Build the libFuzzer targets too, with clang" ${PROJECT_IS_TOP_LEVEL})
option(TOSAVEC_PYTHON "Build the Python module, with the nanobind that Python_EXECUTABLE has" OFF)
option(TOSAVEC_UNITY "Compile each folder as one unit, which halves a first build" ON)
option(TOSAVEC_INSTRUMENTED "Build only the libFuzzer targets, under sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)

if(SKBUILD)
  message(STATUS "From source, tosavec needs the libraries that docs/installing.md lists. On Debian: "
    "apt install g++ python3-dev libhwy-dev libflatbuffers-dev flatbuffers-compiler-dev "
    "nlohmann-json3-dev libcli11-dev libfmt-dev libtbb-dev libxxhash-dev libpugixml-dev libzip-dev")
endif()
find_package(fmt REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(FlatBuffers REQUIRED NAMES flatbuffers Flatbuffers FlatBuffers)

# Debian's static one cannot go into a user's shared library, such as a plugin.
set(flatbuffers_library flatbuffers::flatbuffers)
if(TARGET flatbuffers::flatbuffers_shared AND NOT TOSAVEC_INSTRUMENTED)
  set(flatbuffers_library flatbuffers::flatbuffers_shared)
endif()
find_library(XXHASH_LIBRARY xxhash REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

include(cmake/embedded_files.cmake)
include(cmake/layers.cmake)

tosavec_layer(core USES fmt::fmt nlohmann_json::nlohmann_json PRIVATE ${flatbuffers_library} TBB::tbb)
tosavec_layer(oracles USES tosavec::core)
tosavec_layer(executor USES tosavec::core PRIVATE hwy::hwy)
# Highway 1.0.3 asks this macro, which it never defines, whether the compiler's flags imply its AVX3_DL
# target. Without it, -march=native does not compile on Intel's and AMD's newer CPUs.
target_compile_definitions(tosavec_executor PRIVATE HWY_BASELINE=HWY_ENABLED_BASELINE)
# A kernel includes itself once for each target, and tools/mutants replaces single objects.
set_target_properties(tosavec_executor PROPERTIES UNITY_BUILD OFF)
file(GLOB_RECURSE operator_table core/operators/*.cpp)
set_source_files_properties(${operator_table} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Kernels stage reals and integers through the same buffers.
target_compile_options(tosavec_executor PRIVATE -fno-strict-aliasing)
# GCC vectorises the loops of these only at -O3, and only if nothing traps.
set_source_files_properties(core/numbers/float_format.cpp executor/movement/copying.cpp generator/cases.cpp generator/data/dot_product_data.cpp
  oracles/accuracy/dot_product_bounds.cpp oracles/accuracy/error_measure.cpp oracles/accuracy/quick_products.cpp
  oracles/operators/runs.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-trapping-math>")
# Those of a sweep call the C library too, and go over so many elements that wide vectors pay.
set_source_files_properties(oracles/accuracy/screen.cpp generator/sweep/sweep_inputs.cpp harness/judge/sweep/sweep_check.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-trapping-math;-fno-math-errno>")
# GCC interleaves independent chains of operations only when asked to.
set_source_files_properties(executor/kernels/function_kernels.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
tosavec_layer(testcase USES tosavec::oracles PRIVATE ${XXHASH_LIBRARY} ${ZIP_LIBRARY})
tosavec_layer(generator USES tosavec::testcase tosavec::executor)

add_library(tosavec_plugin INTERFACE)
add_library(tosavec::plugin ALIAS tosavec_plugin)
target_include_directories(tosavec_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# The judge and the implementations do not know each other. Only the rest of the harness joins them.
tosavec_layer(judge FOLDER harness/judge USES tosavec::generator)
tosavec_layer(implementations FOLDER harness/implementations
  USES tosavec::testcase tosavec::executor PRIVATE tosavec::plugin ${CMAKE_DL_LIBS})
tosavec_embed_files(tosavec_implementations vela_pack_files harness/implementations/peers/vela_pack.py)
tosavec_layer(harness USES tosavec::judge tosavec::implementations PRIVATE tosavec::plugin pugixml::pugixml)
target_compile_definitions(tosavec_harness PUBLIC TOSAVEC_VERSION="${PROJECT_VERSION}")
tosavec_embed_files(tosavec_harness runtime_files include/tosavec_plugin.h
  harness/export/runtime/tosavec_runner.h harness/export/runtime/tosavec_runner.c)
tosavec_layer(fuzz USES tosavec::harness)

# Under these names each fuzz target keeps to one kind of input.
set(fuzz_differential_names operator graph near-legal)
set(fuzz_readers_names tosa graph-json desc npy tensor-json versions mlir)
if(TOSAVEC_INSTRUMENTED)
  include(cmake/fuzz_targets.cmake)
  return()
endif()

find_package(CLI11 REQUIRED)
tosavec_layer(cli USES tosavec::fuzz)

set(libexec_dir ${CMAKE_INSTALL_LIBEXECDIR}/tosavec)
set(data_dir ${CMAKE_INSTALL_DATADIR}/tosavec)
cmake_path(RELATIVE_PATH libexec_dir BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR} OUTPUT_VARIABLE libexec_from_bin)
cmake_path(RELATIVE_PATH data_dir BASE_DIRECTORY ${CMAKE_INSTALL_BINDIR} OUTPUT_VARIABLE data_from_bin)
target_compile_definitions(tosavec_cli PRIVATE
  TOSAVEC_LIBEXEC_FROM_BIN="${libexec_from_bin}" TOSAVEC_DATA_FROM_BIN="${data_from_bin}")
add_executable(tosavec cli/tosavec_main.cpp cli/coverage_hooks_main.cpp)
target_link_options(tosavec PRIVATE
  LINKER:--export-dynamic-symbol=__sanitizer_cov_*,--export-dynamic-symbol=__sancov_lowest_stack)
target_link_libraries(tosavec PRIVATE tosavec::cli CLI11::CLI11)
tosavec_compile_options(tosavec)
# These mostly parse, print and wait, and build faster so.
foreach(target tosavec tosavec_cli tosavec_fuzz tosavec_harness tosavec_implementations)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_custom_target(programs DEPENDS tosavec)
if(TOSAVEC_FUZZER)
  include(cmake/instrumented_build.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(TOSAVEC_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(tools)
endif()

if(TOSAVEC_PYTHON)
  add_subdirectory(python)
endif()
