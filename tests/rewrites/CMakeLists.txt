add_executable(tosavec-rewrite-trial EXCLUDE_FROM_ALL trial_main.cpp rewrites.cpp)
target_link_libraries(tosavec-rewrite-trial PRIVATE tosavec::harness CLI11::CLI11)
tosavec_compile_options(tosavec-rewrite-trial)
target_compile_options(tosavec-rewrite-trial PRIVATE -O1)

target_sources(tosavec-tests PRIVATE rewrites.cpp)
