# The judge's tests are a program of their own, so that a mutant of the judge links and runs quickly.
add_library(judge_cases STATIC float_graphs.cpp variants.cpp)
target_link_libraries(judge_cases PUBLIC tosavec::fuzz)
tosavec_compile_options(judge_cases)
target_compile_options(judge_cases PRIVATE -O1)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(tosavec-judge-tests ${sources} ../support.cpp)
target_include_directories(tosavec-judge-tests PRIVATE ..)
target_link_libraries(tosavec-judge-tests PRIVATE judge_cases GTest::gtest_main)
tosavec_unite_folders(tosavec-judge-tests)
gtest_discover_tests(tosavec-judge-tests DISCOVERY_MODE PRE_TEST)

add_executable(tosavec-judge-trial EXCLUDE_FROM_ALL trial_main.cpp)
target_link_libraries(tosavec-judge-trial PRIVATE judge_cases CLI11::CLI11)

foreach(target tosavec-judge-tests tosavec-judge-trial)
  tosavec_compile_options(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
tosavec_link_optimised_first(tosavec-judge-trial)
