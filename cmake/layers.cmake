function(tosavec_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Without contraction, a * b + c rounds alike on every CPU, and so suites have the same bytes.
  target_compile_options(${target} PRIVATE
    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
    # A new type or kind must not compile until every switch on it says what it means.
    -Werror=switch
    $<$<BOOL:${TOSAVEC_WERROR}>:-Werror>
    # GCC 12 reports overlapping copies in std::string that cannot happen (its bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endfunction()

# Most of a file's time goes into templates that its neighbours instantiate too. So names in unnamed
# namespaces must differ within a folder.
function(tosavec_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TOSAVEC_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# Gives some of a release build's units, named by their folders, another level of optimisation.
function(tosavec_optimize_units target level)
  foreach(folder ${ARGN})
    set_source_files_properties(${PROJECT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${folder}_cxx.cxx
      PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${level}>)
  endforeach()
endfunction()

# One folder as one library. Its headers are reachable as "tosavec/FOLDER/..." only through a
# link in the build tree, so including a layer that is not among USES fails to compile.
function(tosavec_layer folder)
  cmake_parse_arguments(LAYER "" "" "USES;PRIVATE" ${ARGN})
  set(include_root ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${include_root}/tosavec)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/tosavec/${folder} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(tosavec_${folder} STATIC ${sources})
  add_library(tosavec::${folder} ALIAS tosavec_${folder})
  target_include_directories(tosavec_${folder} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  set_target_properties(tosavec_${folder} PROPERTIES EXPORT_NAME ${folder} POSITION_INDEPENDENT_CODE ON)
  # As fast as without -fPIC.
  target_compile_options(tosavec_${folder} PRIVATE -fno-semantic-interposition)
  target_link_libraries(tosavec_${folder} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
  tosavec_compile_options(tosavec_${folder})
  tosavec_unite_folders(tosavec_${folder})
endfunction()

# The linker keeps the first copy of a template that it meets. For a program with files at -O0, this
# puts the optimised layers first, so that they do not end up calling a slow std::string.
function(tosavec_link_optimised_first target)
  set(archives "")
  foreach(layer core executor oracles testcase generator harness)
    string(APPEND archives "$<TARGET_FILE:tosavec_${layer}>,")
  endforeach()
  target_link_options(${target} PRIVATE "LINKER:--whole-archive,${archives}--no-whole-archive")
endfunction()
