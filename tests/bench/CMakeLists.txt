# Benchmarks are run by hand, so none is registered with CTest.
add_library(nufft_bench_cases STATIC cases.c)
target_include_directories(nufft_bench_cases PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nufft_bench_cases PUBLIC m)
add_subdirectory(bindings)
add_subdirectory(cpu)
add_subdirectory(service)

if(NUFFT_CUDA)
  add_subdirectory(grid)
  add_executable(nufft_bench
    floor.c footprint.c library.c main.c measure.c options.c table.c timer.c workload.c
    draw.cu samples.cu)
  target_link_libraries(nufft_bench PRIVATE
    nufft_bench_cases nufft_test_support nufft_core CUDA::cufft ${CMAKE_DL_LIBS})
  add_dependencies(nufft_bench cufinufft)
  set_target_properties(nufft_bench PROPERTIES
    CUDA_STANDARD 17 INSTALL_RPATH "$ORIGIN/../lib;${CUDAToolkit_LIBRARY_DIR}"
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
