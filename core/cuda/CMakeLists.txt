file(GLOB operator_stages CONFIGURE_DEPENDS */*.c */*.cu)
add_library(nufft_cuda MODULE ${operator_stages}
  cost.c device.c findings.c library_fft.c memory.c points.c pruned.c radices.c sorting.c stages.c
  tiling.c whole.c
  correct.cu direct.cu ferry.cu gridding.cu half.cu lines.cu periods.cu ragged.cu sort.cu
  stretches.cu tally.cu vectors.cu)

# See gridding.cuh.
foreach(type float double)
  foreach(dim 1 2 3)
    foreach(real 0 1)
      set(variant nufft_cuda_${type}_${dim}_${real})
      add_library(${variant} OBJECT interpolate.cu spread.cu)
      target_compile_definitions(${variant} PRIVATE
        VARIANT_TYPE=${type} VARIANT_DIM=${dim} VARIANT_REAL=${real})
      target_link_libraries(${variant} PRIVATE nufft_job)
      set_target_properties(${variant} PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
      target_sources(nufft_cuda PRIVATE $<TARGET_OBJECTS:${variant}>)
    endforeach()
  endforeach()
endforeach()

target_link_libraries(nufft_cuda PRIVATE nufft_job CUDA::cufft CUDA::cuda_driver Threads::Threads)
target_include_directories(nufft_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# A CUDA runtime of our own, hidden, shares no sticky error or version with the host program's.
target_link_options(nufft_cuda PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(nufft_cuda PROPERTIES
  CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nufft
  INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR} BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS nufft_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nufft)
