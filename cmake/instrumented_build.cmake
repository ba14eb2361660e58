# Builds this project a second time, with clang under ASan and UBSan, and puts its libFuzzer
# targets and their seed corpus beside the command.
find_program(TOSAVEC_CLANG clang++)
if(TOSAVEC_CLANG)
  execute_process(COMMAND ${TOSAVEC_CLANG} --print-runtime-dir
    OUTPUT_VARIABLE runtime_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  file(GLOB fuzzer_runtime "${runtime_dir}/libclang_rt.fuzzer*")
endif()
if(NOT fuzzer_runtime)
  message(STATUS "No clang++ with libFuzzer (Debian: clang libclang-rt-dev), so `fuzz` will not run")
  return()
endif()

# These checks of pointers keep small functions from being inlined, and ASan sees most of their faults.
set(left_to_asan null,object-size,pointer-overflow,vptr,alignment)

include(ExternalProject)
ExternalProject_Add(fuzzers
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${PROJECT_BINARY_DIR}/instrumented
  CMAKE_ARGS
    -DTOSAVEC_INSTRUMENTED=ON
    -DTOSAVEC_UNITY=${TOSAVEC_UNITY}
    -DTOSAVEC_WERROR=${TOSAVEC_WERROR}
    -DCMAKE_BUILD_TYPE=Instrumented
    -DCMAKE_CXX_COMPILER=${TOSAVEC_CLANG}
    -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
    -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${PROJECT_BINARY_DIR}
    "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only -DNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=${left_to_asan} -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls"
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_BINARY_DIR}/corpus SYMBOLIC)

# The differential target again, from the ordinary libraries, for campaigns against other programs.
list(FILTER fuzzer_runtime INCLUDE REGEX "libclang_rt\\.fuzzer(-${CMAKE_SYSTEM_PROCESSOR})?\\.a$")
add_executable(tosavec-fuzz-plain fuzz/differential_main.cpp)
target_link_libraries(tosavec-fuzz-plain PRIVATE tosavec::fuzz ${fuzzer_runtime})
tosavec_compile_options(tosavec-fuzz-plain)
add_dependencies(fuzzers tosavec-fuzz-plain)
add_dependencies(programs fuzzers)
