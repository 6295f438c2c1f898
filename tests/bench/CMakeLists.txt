# Benchmarks are run by hand, so none is registered with CTest.
add_library(nufft_bench_cases STATIC cases.c)
target_include_directories(nufft_bench_cases PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nufft_bench_cases PUBLIC m)
add_subdirectory(cpu)
