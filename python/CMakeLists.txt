# tosavec._native. The wheel is the `python` component, with the Python files that pyproject.toml adds.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(tosavec_python NB_DOMAIN tosavec NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${sources})
set_target_properties(tosavec_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(tosavec_python PRIVATE tosavec::fuzz)
# Other modules in the process, such as PyTorch's, have their own fmt and Highway.
target_link_options(tosavec_python PRIVATE LINKER:--exclude-libs,ALL)
tosavec_compile_options(tosavec_python)
tosavec_unite_folders(tosavec_python)
# The time goes into the libraries.
target_compile_options(tosavec_python PRIVATE $<$<CONFIG:Release>:-O1>)

install(TARGETS tosavec_python LIBRARY DESTINATION tosavec COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS tosavec RUNTIME DESTINATION tosavec/bin COMPONENT python EXCLUDE_FROM_ALL)

if(TOSAVEC_TESTS)
  add_test(NAME python
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/run.sh ${Python_EXECUTABLE} ${PROJECT_BINARY_DIR})
endif()
