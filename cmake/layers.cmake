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

# The folder FOLDER, or else the one called `name`, as a library, without any layers within it that
# are defined already. Its headers are reachable as "tosavec/FOLDER/..." only through a link in the
# build tree, so including a layer that is not among USES fails to compile.
function(tosavec_layer name)
  cmake_parse_arguments(LAYER "" "FOLDER" "USES;PRIVATE" ${ARGN})
  if(NOT LAYER_FOLDER)
    set(LAYER_FOLDER ${name})
  endif()
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET LAYER_FOLDER PARENT_PATH parent)
  file(MAKE_DIRECTORY ${include_root}/tosavec/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${LAYER_FOLDER} ${include_root}/tosavec/${LAYER_FOLDER} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${LAYER_FOLDER}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "_main\\.cpp$")
  list(REMOVE_ITEM sources ${sources_of_layers})
  set(sources_of_layers ${sources_of_layers} ${sources} PARENT_SCOPE)
  add_library(tosavec_${name} STATIC ${sources})
  add_library(tosavec::${name} ALIAS tosavec_${name})
  target_include_directories(tosavec_${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  # The headers that are installed stand apart, and are reached in the same way.
  if(EXISTS ${PROJECT_SOURCE_DIR}/include/tosavec/${name})
    file(MAKE_DIRECTORY ${include_root}-public/tosavec)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/tosavec/${name} ${include_root}-public/tosavec/${name} SYMBOLIC)
    target_include_directories(tosavec_${name} PUBLIC $<BUILD_INTERFACE:${include_root}-public>)
  endif()
  set_target_properties(tosavec_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  # As fast as without -fPIC.
  target_compile_options(tosavec_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(tosavec_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
  tosavec_compile_options(tosavec_${name})
  tosavec_unite_folders(tosavec_${name})
endfunction()
