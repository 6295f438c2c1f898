add_executable(nufft_grid_bench baseline.c main.c ../timer.c)
target_link_libraries(nufft_grid_bench PRIVATE nufft_test_support nufft nufft_core CUDA::cufft)
set_target_properties(nufft_grid_bench PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;${CUDAToolkit_LIBRARY_DIR}"
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
