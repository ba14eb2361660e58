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

# Under these names each program keeps to one kind of input.
set(differential_names operator graph near-legal)
set(readers_names tosa graph-json desc npy tensor-json versions)
foreach(program differential readers)
  foreach(name ${${program}_names})
    add_custom_command(TARGET tosavec-fuzz-${program} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink tosavec-fuzz-${program}
        $<TARGET_FILE_DIR:tosavec-fuzz-${program}>/tosavec-fuzz-${name})
  endforeach()
endforeach()

# Coverage of the harness itself would only distract the fuzzer.
target_compile_options(tosavec_generator PRIVATE -fno-sanitize=fuzzer-no-link)
target_compile_options(tosavec_fuzz PRIVATE -fno-sanitize=fuzzer-no-link)

# Only the readers take offsets from outside.
if(CMAKE_CXX_FLAGS MATCHES "undefined")
  set_source_files_properties(core/formats/decode.cpp core/formats/npy.cpp PROPERTIES
    COMPILE_OPTIONS -fsanitize=alignment,pointer-overflow)
endif()
