# The sanitizers come with the compiler flags, as OSS-Fuzz and instrumented_build.cmake give them.
set(engine "$ENV{LIB_FUZZING_ENGINE}")
if(NOT engine)
  set(engine -fsanitize=fuzzer)
endif()

foreach(name differential readers)
  add_executable(tosavec-fuzz-${name} fuzz/${name}_main.cpp)
  target_link_libraries(tosavec-fuzz-${name} PRIVATE tosavec::fuzz ${engine})
  tosavec_compile_options(tosavec-fuzz-${name})
endforeach()

# Coverage of the harness itself would only distract the fuzzer.
target_compile_options(tosavec_generator PRIVATE -fno-sanitize=fuzzer-no-link)
target_compile_options(tosavec_fuzz PRIVATE -fno-sanitize=fuzzer-no-link)
