find_package(OpenMP REQUIRED COMPONENTS C)

# A program that uses calls.h or daemon.h also links `nufft`, and one that uses core_plan.h links
# `nufft_core`.
add_library(nufft_test_support STATIC
  accuracy.c calls.c core_plan.c daemon.c oracle.c placed.c problem.c random.c testing.c)
if(NUFFT_CUDA)
  target_sources(nufft_test_support PRIVATE gpu_cuda.c)
  target_link_libraries(nufft_test_support PUBLIC CUDA::cudart_static)
else()
  target_sources(nufft_test_support PRIVATE gpu_none.c)
endif()
target_include_directories(nufft_test_support PUBLIC
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/client/include ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(nufft_test_support PUBLIC PkgConfig::CMOCKA OpenMP::OpenMP_C m)

# A fused multiply-add in the wrong place would break the oracle's exact sums and products. It
# is not the code under test, and with the sanitisers' checks it would take half of a suite's time.
set_source_files_properties(oracle.c PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-sanitize=all")

nufft_add_test(oracle_test SOURCES oracle_test.c)
