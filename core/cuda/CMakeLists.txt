file(GLOB operator_stages CONFIGURE_DEPENDS */*.c */*.cu)
add_library(nufft_cuda MODULE ${operator_stages}
  cost.c device.c findings.c library_fft.c memory.c points.c pruned.c radices.c sorting.c stages.c
  tiling.c whole.c
  correct.cu direct.cu ferry.cu half.cu interpolate.cu lines.cu periods.cu ragged.cu sort.cu
  spread.cu stretches.cu tally.cu vectors.cu)
target_link_libraries(nufft_cuda PRIVATE nufft_job CUDA::cufft CUDA::cuda_driver Threads::Threads)
target_include_directories(nufft_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# A CUDA runtime of our own, hidden, shares no sticky error or version with the host program's.
target_link_options(nufft_cuda PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(nufft_cuda PROPERTIES
  CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nufft
  INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS nufft_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nufft)
