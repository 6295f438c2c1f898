# Benchmarks are run by hand, so none is registered with CTest.
add_library(nufft_bench_cases STATIC cases.c)
target_include_directories(nufft_bench_cases PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nufft_bench_cases PUBLIC m)
add_subdirectory(bindings)
add_subdirectory(service)

if(NUFFT_CUDA)
  add_subdirectory(costs)
  add_subdirectory(grid)
  add_library(nufft_bench_workload STATIC timer.c workload.c draw.cu samples.cu)
  target_link_libraries(nufft_bench_workload PUBLIC nufft_bench_cases nufft_test_support nufft_core)
  set_target_properties(nufft_bench_workload PROPERTIES CUDA_STANDARD 17)

  add_executable(nufft_bench floor.c footprint.c library.c main.c measure.c options.c table.c)
  target_link_libraries(nufft_bench PRIVATE nufft_bench_workload CUDA::cufft ${CMAKE_DL_LIBS})
  add_dependencies(nufft_bench cufinufft)
  add_executable(nufft_variants_bench variants.c)
  target_link_libraries(nufft_variants_bench PRIVATE nufft_bench_workload)
  set_target_properties(nufft_bench nufft_variants_bench PROPERTIES
    INSTALL_RPATH "$ORIGIN/../lib;${CUDAToolkit_LIBRARY_DIR}"
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
