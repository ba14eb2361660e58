# Programs that measure. Each is built only when it is named.
foreach(name judge rewrite sweep)
  add_executable(tosavec-${name}-trial EXCLUDE_FROM_ALL ${name}_trial_main.cpp)
  target_link_libraries(tosavec-${name}-trial PRIVATE judge_cases test_support CLI11::CLI11)
  tosavec_compile_options(tosavec-${name}-trial)
  target_compile_options(tosavec-${name}-trial PRIVATE -O1)
endforeach()

set(faults ${PROJECT_SOURCE_DIR}/tests/generator)
add_executable(tosavec-fault-trial EXCLUDE_FROM_ALL fault_trial_main.cpp
  ${faults}/device_faults.cpp ${faults}/data_faults.cpp ${faults}/size_faults.cpp)
target_include_directories(tosavec-fault-trial PRIVATE ${faults})
target_link_libraries(tosavec-fault-trial PRIVATE tosavec::fuzz CLI11::CLI11)
tosavec_compile_options(tosavec-fault-trial)
target_compile_options(tosavec-fault-trial PRIVATE -O1)
