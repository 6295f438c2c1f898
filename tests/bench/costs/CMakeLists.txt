# The back end's own model is compiled in, but not its table, which the fit replaces.
set(model ${PROJECT_SOURCE_DIR}/core/cuda/nufft)
add_executable(nufft_fit_costs fit.c main.c samples.c table.c
  ${model}/cost.c ${model}/tiling.c ${model}/fft/pass_lengths.c ${model}/cost_table.c)
set_source_files_properties(${model}/cost_table.c PROPERTIES
  COMPILE_DEFINITIONS cuda_costs_of=present_costs_of)
target_link_libraries(nufft_fit_costs PRIVATE nufft_bench_workload nufft_base)
set_target_properties(nufft_fit_costs PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;${CUDAToolkit_LIBRARY_DIR}"
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
