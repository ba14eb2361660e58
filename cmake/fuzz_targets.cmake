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

foreach(program differential readers)
  foreach(name ${fuzz_${program}_names})
    add_custom_command(TARGET tosavec-fuzz-${program} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E create_symlink tosavec-fuzz-${program}
        $<TARGET_FILE_DIR:tosavec-fuzz-${program}>/tosavec-fuzz-${name})
  endforeach()
endforeach()

# Coverage of the harness itself would only distract the fuzzer, which pays for each counter that a
# case touches. Of the core it follows what runs a graph: rules and type rows are counted by name.
foreach(layer core testcase generator judge implementations harness fuzz)
  target_compile_options(tosavec_${layer} PRIVATE -fno-sanitize=fuzzer-no-link)
endforeach()
set_source_files_properties(core/block_scaling.cpp core/numbers/float_format.cpp core/interpreter.cpp
  core/numbers/microscaling.cpp core/graphs/plain_call.cpp PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
target_compile_options(tosavec_executor PRIVATE
  -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/cmake/fuzz_coverage_ignored.txt)

# Coverage of the formats would be half of its time. Only the readers' target has them
# instrumented, and with every check: it is they that take offsets from outside.
file(GLOB_RECURSE formats CONFIGURE_DEPENDS core/formats/*.cpp)
get_target_property(core_sources tosavec_core SOURCES)
list(REMOVE_ITEM core_sources ${formats})
add_library(plain_formats OBJECT ${formats})
target_include_directories(plain_formats PRIVATE $<TARGET_PROPERTY:tosavec_core,INCLUDE_DIRECTORIES>)
target_link_libraries(plain_formats PRIVATE fmt::fmt nlohmann_json::nlohmann_json flatbuffers::flatbuffers)
tosavec_compile_options(plain_formats)
target_compile_options(plain_formats PRIVATE -O2 -fno-sanitize=address,undefined,fuzzer-no-link)
set_target_properties(tosavec_core PROPERTIES SOURCES "${core_sources};$<TARGET_OBJECTS:plain_formats>")
target_sources(tosavec-fuzz-readers PRIVATE ${formats})
tosavec_unite_folders(plain_formats)
tosavec_unite_folders(tosavec-fuzz-readers)
target_link_libraries(tosavec-fuzz-readers PRIVATE flatbuffers::flatbuffers)
if(CMAKE_CXX_FLAGS MATCHES "undefined")
  target_compile_options(tosavec-fuzz-readers PRIVATE -fsanitize=alignment,pointer-overflow)
endif()
